import { mean } from "@trainwright/core";
import type { StepSummary } from "@trainwright/db";

export type Trend = Record<"first" | "last" | "gain", number>;

/** A score's mean over a run's first three steps, and over its last three. */
export function trendOf(steps: StepSummary[], score: "reward" | "validation" | "quality"): Trend {
  const meanOf = (some: StepSummary[]) => mean(some.map((step) => step[score])) ?? Number.NaN;
  const [first, last] = [meanOf(steps.slice(0, 3)), meanOf(steps.slice(-3))];
  return { first, last, gain: last - first };
}
