/** What a run showed, in a few sentences. */
import { formatChange, formatInterval, formatNumber, formatScore, formatShare, plural } from "../format.ts";
import { differenceMargin } from "../intervals.ts";
import { type Habit, habitsOf, type ScoredEpisode, splitGain } from "../reward/habits.ts";
import { roundTogether } from "../statistics.ts";

/** Smaller changes are common between two stretches of an agent that learns nothing. */
const NOTABLE = { share: 0.25, factor: 2, habits: 3 };

/** The episodes of some steps. */
export interface Stretch {
  from: number;
  to: number;
  episodes: ScoredEpisode[];
  reward: number;
  margin: number | null;
  /** The median of its jobs'. */
  learningRate: number | null;
}

const stepsOf = ({ from, to }: Stretch) => (from === to ? `step ${to}` : `steps ${from}–${to}`);
const listed = (parts: string[]) => new Intl.ListFormat("en-GB").format(parts);

export const formatHabit = ({ count, of }: Habit): string =>
  of > 0 ? `${formatShare(count / of)} (${count} of ${of})` : "–";

export function habitChanges(first: Stretch, last: Stretch): { before: Habit; after: Habit }[] {
  const both = [...first.episodes, ...last.episodes];
  const later = habitsOf(last.episodes, both);
  return habitsOf(first.episodes, both).map((before, index) => ({ before, after: later[index] as Habit }));
}

/** Each part of the change in reward, rounded so that they add up to it as it is shown. */
export function gainParts(first: Stretch, last: Stretch, digits: number): { source: string; text: string }[] {
  const { moreValid, better, verbosity } = splitGain(first.episodes, last.episodes);
  const change = Number(last.reward.toFixed(digits)) - Number(first.reward.toFixed(digits));
  const texts = roundTogether([moreValid, better.mean, ...(verbosity ? [verbosity] : [])], change, digits).map((part) =>
    formatChange(part, digits),
  );
  const margin = better.margin === null ? "" : ` ± ${formatScore(better.margin, digits)}`;
  const sources = ["how often its jobs were valid", "how good the valid ones were", "the token penalty"];
  return texts.map((text, index) => ({ source: String(sources[index]), text: index === 1 ? text + margin : text }));
}

export function describeLearning(first: Stretch, last: Stretch): string[] {
  const span = `from ${formatScore(first.reward)} in ${stepsOf(first)} to ${formatScore(last.reward)} in ${stepsOf(last)}`;
  const margin = differenceMargin(first, last);
  if (margin === null || Math.abs(last.reward - first.reward) <= margin)
    return [`The agent's reward went ${span}, which is within the noise between episodes.`];

  const habits = habitChanges(first, last)
    .map(({ before, after }) => ({ before, after, size: Math.abs(after.count / after.of - before.count / before.of) }))
    .filter(({ size }) => size >= NOTABLE.share)
    .sort((a, b) => b.size - a.size)
    .slice(0, NOTABLE.habits)
    .map(
      ({ before, after }) =>
        `The share of ${after.among} that ${after.did} went from ${formatHabit(before)} to ${formatHabit(after)}.`,
    );
  const factor = first.learningRate && last.learningRate ? last.learningRate / first.learningRate : 1;
  return [
    `The agent's reward ${last.reward > first.reward ? "rose" : "fell"} ${span}.`,
    `Of that, ${listed(gainParts(first, last, 2).map(({ source, text }) => `${text} came from ${source}`))}.`,
    ...habits,
    Math.max(factor, 1 / factor) >= NOTABLE.factor &&
      `Its jobs' median learning rate went from ${formatNumber(first.learningRate)} to ${formatNumber(last.learningRate)}.`,
  ].filter((sentence) => sentence !== false);
}

export function describeResult(whole: Stretch): string[] {
  const reward = formatInterval({ mean: whole.reward, margin: whole.margin }, 2);
  const habits = habitsOf(whole.episodes).slice(0, 2);
  return [
    `The agent earned ${reward} over ${plural(whole.episodes.length, "episode")}.`,
    `Of these, ${listed(habits.map((habit) => `${formatHabit(habit)} ${habit.did}`))}.`,
  ];
}
