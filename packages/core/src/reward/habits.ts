/** What some steps' episodes did, and which of it a change in their reward came from. */
import { differenceMargin, type Interval, rewardInterval } from "../intervals.ts";
import { mean, sum } from "../statistics.ts";
import type { Terms } from "./reward.ts";

/** One that has a reward. An episode that errored is in no share. */
export interface ScoredEpisode {
  /** What each added to its reward. */
  terms: Terms;
  attempts: number;
  uplift: number | null;
  usedBaselines: boolean | null;
  primeRlKeys: string[];
  /** Null unless it submitted a valid job. */
  job: { id: string; baseModel: string | null } | null;
}

export interface Habit {
  /** In the past tense. */
  did: string;
  among: "episodes" | "valid jobs";
  count: number;
  of: number;
}

const validIn = (episodes: ScoredEpisode[]) => episodes.filter(({ job }) => job);

/** `everywhere` names the choices that are counted, so that two stretches have the same habits in the same order. */
export function habitsOf(episodes: ScoredEpisode[], everywhere = episodes): Habit[] {
  const habit = (among: Habit["among"], did: string, test: (episode: ScoredEpisode) => unknown): Habit => {
    const all = among === "episodes" ? episodes : validIn(episodes);
    return { did, among, count: all.filter(test).length, of: all.length };
  };
  const named = (namesOf: (episode: ScoredEpisode) => string | string[]) =>
    [...new Set(everywhere.flatMap(namesOf))].sort();
  return [
    habit("episodes", "submitted a valid job", ({ job }) => job),
    habit("episodes", "beat the baseline", ({ uplift }) => Number(uplift) > 0),
    habit("episodes", "were valid at the first attempt", ({ job, attempts }) => job && attempts === 1),
    habit("episodes", "read the baselines", ({ usedBaselines }) => usedBaselines),
    ...named(({ job }) => job?.baseModel ?? []).map((model) =>
      habit("valid jobs", `chose ${model}`, ({ job }) => job?.baseModel === model),
    ),
    ...named(({ primeRlKeys }) => primeRlKeys).map((key) =>
      habit("valid jobs", `set ${key}`, ({ primeRlKeys }) => primeRlKeys.includes(key)),
    ),
  ];
}

/** The three add up to the change in reward. */
export interface GainSplit {
  moreValid: number;
  better: Interval & { mean: number };
  verbosity: number;
}

/** What a valid job earned for quality and speed. Episodes that share a job share its luck. */
function worthOfJobs(episodes: ScoredEpisode[]) {
  const clusters = [...new Set(validIn(episodes).map(({ job }) => job?.id))].map((id) => {
    const own = episodes.filter(({ job }) => job?.id === id);
    return { episodes: own.length, total: sum(own.map(({ terms }) => terms.quality + terms.speed)) };
  });
  return clusters.length > 0 ? rewardInterval([{ weight: 1, clusters }]) : null;
}

/**
 * Better jobs account for the change in a valid job's worth, times the mean of the two valid shares. More valid jobs
 * account for the rest but the token penalty: fewer attempts, and what the added jobs earned.
 */
export function splitGain(first: ScoredEpisode[], last: ScoredEpisode[]): GainSplit {
  const changeIn = (value: (terms: Terms) => number) =>
    Number(mean(last.map(({ terms }) => value(terms)))) - Number(mean(first.map(({ terms }) => value(terms))));
  const share = (validIn(first).length / first.length + validIn(last).length / last.length) / 2;
  const [before, after] = [worthOfJobs(first), worthOfJobs(last)];
  const margin = before && after && differenceMargin(before, after);
  const better = { mean: before && after ? share * (after.mean - before.mean) : 0, margin: margin && share * margin };
  return {
    moreValid:
      changeIn(({ validation, quality, speed, penalty }) => validation + quality + speed + penalty) - better.mean,
    better,
    verbosity: changeIn(({ verbosity }) => verbosity),
  };
}
