import { mean } from "../statistics.ts";

/** Added to a group's deviation, so that rewards which differ only by rounding are not blown up. */
export const LEAST_DEVIATION = 1e-4;

export interface GroupAdvantages {
  advantages: (number | null)[];
  hasSignal: boolean;
}

/** Reward minus the group's mean. An episode with no reward has no advantage, and is not in the mean. */
export function groupAdvantages(rewards: readonly (number | null)[], isNormalized = false): GroupAdvantages {
  const scored = rewards.filter((reward) => reward !== null);
  // Compared directly, because the mean of equal floats can differ from them by rounding.
  const hasSignal = new Set(scored).size > 1;
  const baseline = mean(scored) ?? 0;
  const deviation = Math.hypot(...scored.map((reward) => reward - baseline)) / Math.sqrt(scored.length - 1);
  const advantage = (reward: number) =>
    hasSignal ? (reward - baseline) / (isNormalized ? deviation + LEAST_DEVIATION : 1) : 0;
  return { advantages: rewards.map((reward) => (reward === null ? null : advantage(reward))), hasSignal };
}
