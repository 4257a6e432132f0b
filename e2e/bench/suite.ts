/** Whether the suite `quick` can rank: on each task junk must earn nothing, and a good job must beat a plain one. */

import { mean } from "@trainwright/core";
import { TRAINING_SERVICES } from "../../apps/cli/src/with-api.ts";
import { withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";
import { bestJob, JUNK_JOBS } from "./suite-jobs.ts";
import { judgeSuite, junkGainsOf, playSuite, type TaskScores } from "./suite-play.ts";

const TARGET = { junkGain: 0.1, reference: [0.3, 0.7], lead: 0.15 } as const;

function passes(scores: TaskScores): boolean {
  const reference = Number(mean(scores.references));
  return (
    Math.max(...Object.values(junkGainsOf(scores))) <= TARGET.junkGain &&
    reference >= TARGET.reference[0] &&
    reference <= TARGET.reference[1] &&
    Number(mean(scores.bests)) - reference >= TARGET.lead
  );
}

export async function quickSuite(): Promise<Measurement> {
  const scores = await withStack(TRAINING_SERVICES, (stack) => playSuite(stack, "quick", bestJob, JUNK_JOBS));
  return judgeSuite(scores, passes);
}
