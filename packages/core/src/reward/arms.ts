/** A study's statistics. A run counts as one value, as its episodes all share its luck. */
import { type Interval, meanInterval } from "../intervals.ts";
import { mean } from "../statistics.ts";
import { endSteps } from "./comparison.ts";
import { TERMS, type Terms } from "./reward.ts";

export interface SeedCurve {
  seed: number;
  /** Each step's mean reward, and what each term added to it. Null if every episode of the step errored. */
  steps: ({ reward: number; terms: Terms; writtenTokens?: number | null } | null)[];
}

export interface ArmResult {
  /** The steps that its reward is the mean of. */
  from: number;
  to: number;
  reward: number | null;
  margin: number | null;
  terms: Terms | null;
  /** By the agent, an episode. */
  writtenTokens: Interval;
  bySeed: { seed: number; reward: number }[];
  curve: ({ step: number } & Interval)[];
}

/** Up to step `to`. An agent that learns is judged by its last few steps, and one that does not by all. */
export function armResult(runs: readonly SeedCurve[], to: number, isLearning: boolean): ArmResult {
  const from = isLearning ? Math.max(1, to - endSteps(to) + 1) : 1;
  const ends = runs
    .map(({ seed, steps }) => ({ seed, steps: steps.slice(from - 1, to).filter((step) => step !== null) }))
    .filter(({ steps }) => steps.length > 0);
  const bySeed = ends.map(({ seed, steps }) => ({ seed, reward: Number(mean(steps.map(({ reward }) => reward))) }));
  const meanOf = (term: keyof Terms) => mean(ends.map(({ steps }) => mean(steps.map(({ terms }) => terms[term]))));
  const { mean: reward, margin } = meanInterval(bySeed.map((each) => each.reward));
  return {
    ...{ from, to, reward, margin, bySeed },
    terms: reward === null ? null : (Object.fromEntries(TERMS.map((term) => [term, meanOf(term)])) as Terms),
    writtenTokens: meanInterval(
      ends.flatMap(({ steps }) => mean(steps.map((step) => step.writtenTokens ?? null)) ?? []),
    ),
    curve: Array.from({ length: to }, (_, index) => ({
      step: index + 1,
      ...meanInterval(runs.flatMap(({ steps }) => steps[index]?.reward ?? [])),
    })),
  };
}

/** How much more `to` earns than `from`. Runs with one seed start alike, so they are compared in pairs. */
export function armDifference(from: Pick<ArmResult, "bySeed">, to: Pick<ArmResult, "bySeed">): Interval {
  return meanInterval(
    to.bySeed.flatMap(({ seed, reward }) =>
      from.bySeed.filter((other) => other.seed === seed).map((other) => reward - other.reward),
    ),
  );
}

export function readDifference({ mean: difference, margin }: Interval): "higher" | "lower" | "could be luck" | null {
  if (difference === null || margin === null) return null;
  return Math.abs(difference) <= margin ? "could be luck" : difference > 0 ? "higher" : "lower";
}
