/** What a playbook has gained, on instances that had no part in writing it or in keeping it. */
import { formatChange, formatScore, plural } from "../format.ts";
import { type Interval, meanInterval } from "../intervals.ts";
import { mean } from "../statistics.ts";

/** One instance's reward with a run's first playbook, and with a later one. */
export interface Pair {
  task: string;
  before: number;
  after: number;
}

export interface Gain extends Interval {
  tasks: string[];
  pairs: number;
  before: number;
  after: number;
}

export function gainOver(pairs: Pair[]): Gain | null {
  if (pairs.length === 0) return null;
  return {
    ...meanInterval(pairs.map(({ before, after }) => after - before)),
    tasks: [...new Set(pairs.map(({ task }) => task))].sort(),
    pairs: pairs.length,
    before: Number(mean(pairs.map(({ before }) => before))),
    after: Number(mean(pairs.map(({ after }) => after))),
  };
}

/** Each is null unless it has been measured. */
export interface Gains {
  own: Gain | null;
  heldOut: Gain | null;
  /** The playbook is the one that its run began with. */
  isUnchanged: boolean;
  beganEmpty: boolean;
}

export function describeGains({ own, heldOut, isUnchanged, beganEmpty }: Gains): string[] {
  if (isUnchanged) return ["This is the playbook that the run began with, so it has no gain."];
  const describe = (kind: string, gain: Gain | null) => {
    if (!gain) return `Its gain on ${kind} has not been measured.`;
    const { tasks, pairs, before, after, mean: change, margin } = gain;
    const isClear = margin !== null && Math.abs(Number(change)) > margin;
    const interval = formatChange(change) + (margin === null ? "" : ` ± ${formatScore(margin)}`);
    return `On ${kind} (${tasks.join(", ")}), the agent earned ${formatScore(after)} with it and ${formatScore(before)} with ${beganEmpty ? "no playbook" : "the one that the run began with"}, over ${plural(pairs, "pair")} of episodes that chose nothing. That is a gain of ${interval}${isClear ? "" : ", which may be noise"}.`;
  };
  return [describe("its own tasks", own), describe("held-out tasks", heldOut)];
}
