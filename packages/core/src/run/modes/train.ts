import { type Mode, PLAIN_MODE } from "./mode.ts";

/** Trains the agent on its rewards. */
export const train: Mode = {
  ...PLAIN_MODE,
  learner: "chosen",
  runName: ({ preset, seed }) => `${preset}, seed ${seed}`,
  conflicts: (config) => ({
    ...PLAIN_MODE.conflicts(config),
    groupSize: config.groupSize < 2 && "must be at least 2, as training compares a group's episodes",
  }),
};
