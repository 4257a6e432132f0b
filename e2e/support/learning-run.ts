import { join } from "node:path";

/** A nano run that learns. Speed is unpaid and steps are synchronous, so that nothing in it depends on the clock. */
export const LEARNING_RUN = {
  name: "Trained",
  seed: 1,
  steps: 10,
  tasks: ["multi-hop-2"],
  heldOutEvery: 10,
  maxStepsOffPolicy: 0,
  reward: { speedWeight: 0 },
};

/** A home that has played it. */
export const LEARNING_BACKUP = join(import.meta.dirname, "../integration/fixtures/format-2.gz");
