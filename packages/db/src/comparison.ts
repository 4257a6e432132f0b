/** Ranges of steps, set side by side. Nothing here writes. */
import { InputError, mean, reweigh, type Terms, type Weights, weigh } from "@trainwright/core";
import type { Tx } from "./client.ts";
import { loadRun } from "./runs.ts";

const MAX_LISTED_FLIPS = 100;

/** Steps of one run. An end that is left out is the run's own. */
export interface Side {
  runId: string;
  from?: number;
  to?: number;
}

async function loadSide(db: Tx, { runId, from = 1, to }: Side) {
  const run = await loadRun(db, runId);
  if (to !== undefined && to < from) throw new InputError(`Steps ${from} to ${to} run backwards.`);
  return { run, from, to: Math.min(to ?? run.stepsDone, run.stepsDone) };
}

interface Means extends Terms {
  /** Null in the row that holds the whole range. */
  step: number | null;
  episodes: number;
  reward: number;
  variance: number | null;
  post: number | null;
  postCutOff: number | null;
  validShare: number;
  tasks: string[];
}

export async function viewSide(db: Tx, side: Side) {
  const { run, from, to } = await loadSide(db, side);
  const rows = await db.$queryRaw<Means[]>`
    SELECT g.step, count(*)::int AS episodes, avg(e.reward) AS reward, var_samp(e.reward) AS variance,
      avg(e.validation) AS validation, avg(e.quality) AS quality, avg(e.speed) AS speed, avg(e.penalty) AS penalty,
      avg(e.post) AS post, avg(e."postCutOff") AS "postCutOff",
      avg((e."jobId" IS NOT NULL)::int::float8) AS "validShare", array_agg(DISTINCT g.task) AS tasks
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ${run.id} AND g.step BETWEEN ${from} AND ${to} AND e.status = 'scored'
    GROUP BY ROLLUP (g.step) HAVING count(*) > 0 ORDER BY g.step NULLS LAST`;
  const whole = rows.pop();
  const versions = run.taskVersions as Record<string, string>;
  return {
    runId: run.id,
    name: run.name,
    config: run.config,
    from,
    to,
    taskVersions: Object.fromEntries((whole?.tasks ?? []).map((task) => [task, versions[task] ?? ""])),
    whole: whole ? { ...whole, terms: weigh(whole, run.config.reward) } : null,
    steps: rows.map(({ step, reward, post, validShare }) => ({ step: Number(step), reward, post, validShare })),
  };
}

interface ScoredEpisode extends Terms {
  episodeId: string;
  step: number;
  group: number;
  number: number;
  reward: number;
  advantage: number;
}

function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => number): [number, Item[]][] {
  const groups = new Map<number, Item[]>();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return [...groups];
}

/** The same episodes under other weights: the curve, and the advantages that would change sign. */
export async function viewWhatIf(db: Tx, side: Side, weights: Weights) {
  const { run, from, to } = await loadSide(db, side);
  const scored = await db.$queryRaw<ScoredEpisode[]>`
    SELECT e.id AS "episodeId", g.step, g.number AS "group", e.number, e.reward, e.advantage,
      e.validation, e.quality, e.speed, e.penalty
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ${run.id} AND g.step BETWEEN ${from} AND ${to} AND e.status = 'scored'
    ORDER BY g.step, g.number, e.number`;
  const episodes = groupBy(scored, ({ group }) => group).flatMap(([, group]) => reweigh(group, weights));
  const flips = episodes.filter(({ changesSign }) => changesSign);
  const meansOf = (some: typeof episodes) => ({
    reward: mean(some.map(({ reward }) => reward)),
    newReward: mean(some.map(({ newReward }) => newReward)),
  });
  return {
    episodes: episodes.length,
    ...meansOf(episodes),
    steps: groupBy(episodes, ({ step }) => step).map(([step, some]) => ({ step, ...meansOf(some) })),
    flipCount: flips.length,
    flips: flips.slice(0, MAX_LISTED_FLIPS),
  };
}
