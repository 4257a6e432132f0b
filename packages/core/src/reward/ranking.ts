/** Ranks results by their intervals, so that noise decides no place. */
import { formatChange, formatScore, plural } from "../format.ts";

export interface Contestant {
  agent: string;
  reward: number;
  /** Null if its spread is unknown, and then it cannot be told from any other. */
  margin: number | null;
}

export interface Place {
  /** One more than the number of others that are clearly better. */
  rank: number;
  /** Those whose intervals overlap its own. */
  tiedWith: string[];
}

function isClearlyAbove(high: Contestant, low: Contestant): boolean {
  return high.margin !== null && low.margin !== null && high.reward - high.margin > low.reward + low.margin;
}

export function placeOf(own: Contestant, all: readonly Contestant[]): Place {
  const tied = all.filter((other) => other !== own && !isClearlyAbove(other, own) && !isClearlyAbove(own, other));
  return {
    rank: 1 + all.filter((other) => isClearlyAbove(other, own)).length,
    tiedWith: tied.map(({ agent }) => agent),
  };
}

export function formatPlace({ rank, tiedWith }: { rank: number | null; tiedWith: string[] }): string {
  return rank === null ? "unranked" : `${rank}${tiedWith.length > 0 ? ", tied" : ""}`;
}

type Row = Contestant & { rank: number | null; tiedWith: string[]; uplift: number | null };

/** A board's entries and baselines as one table: best first, and then the unranked. */
export function rowsOf<Entry extends Row>({
  entries,
  baselines,
}: {
  entries: Entry[];
  baselines: Row[];
}): (Row & { entry: Entry | null })[] {
  const rows = [
    ...entries.map((entry) => ({ ...entry, entry })),
    ...baselines.map((baseline) => ({ ...baseline, entry: null })),
  ];
  return rows.sort((a, b) => Number(a.rank === null) - Number(b.rank === null) || b.reward - a.reward);
}

export function formatEpisodes({ episodes, missingEpisodes }: { episodes: number; missingEpisodes: number }): string {
  return missingEpisodes > 0 ? `${episodes} of ${episodes + missingEpisodes}` : String(episodes);
}

export const BOARD_FORMATS = ["markdown", "csv"] as const;
export type BoardFormat = (typeof BOARD_FORMATS)[number];

/** A suite's task without the suite's name, for the head of a column. */
export const shortTaskName = (task: string): string => task.replace(/^\w+\./, "");

/** For two runs that have played the same instances. */
export function describePairs({
  difference,
  margin,
  instances,
}: {
  difference: number | null;
  margin: number | null;
  instances: unknown[];
}): string {
  const opening = `Over ${plural(instances.length, "instance")}, the first earns ${formatChange(difference)}`;
  if (margin === null) return `${opening} against the second. That is too few to tell it from noise.`;
  const verdict = Math.abs(Number(difference)) > margin ? "more than noise" : "within the noise";
  return `${opening} ± ${formatScore(margin)} against the second, which is ${verdict}.`;
}
