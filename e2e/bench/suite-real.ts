/** Whether the suite `real` can rank: on each task junk must earn little, and a good job far more on every seed. */
import { TRAINING_SERVICES } from "../../apps/cli/src/with-api.ts";
import { rounded, withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";
import { judgeSuite, junkGainsOf, playSuite, type TaskScores } from "./suite-play.ts";
import { bestJob, JUNK_JOBS } from "./suite-real-jobs.ts";

/** Junk is allowed more than in `quick`: the commonest sum, or one name of twelve, is right about one time in ten. */
const TARGET = { junkGain: 0.15, lead: 0.15 } as const;

function passes(scores: TaskScores): boolean {
  const lead = rounded(Math.min(...scores.bests) - Math.max(...Object.values(scores.junk).flat()), 3);
  return Math.max(...Object.values(junkGainsOf(scores))) <= TARGET.junkGain && lead >= TARGET.lead;
}

export async function realSuite(): Promise<Measurement> {
  const scores = await withStack(TRAINING_SERVICES, (stack) => playSuite(stack, "real", bestJob, JUNK_JOBS), 1);
  return judgeSuite(scores, passes);
}
