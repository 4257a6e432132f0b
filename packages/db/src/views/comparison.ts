/** Ranges of steps, set side by side. Nothing here writes. */
import { InputError, LEAST_DEVIATION, learnsFromReward, type Weights, weigh } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { Prisma } from "../generated/client.ts";
import { loadRun } from "../store/runs.ts";
import { rewardsOf } from "./rewards.ts";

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

interface Means {
  /** Null in the row that holds the whole range. */
  step: number | null;
  reward: number;
  post: number | null;
  postCutOff: number | null;
  validShare: number;
}

export async function viewSide(db: Tx, side: Side) {
  const { run, from, to } = await loadSide(db, side);
  const means = db.$queryRaw<Means[]>`
    SELECT g.step, avg(e.reward) AS reward, avg(e.post) AS post, avg(e."postCutOff") AS "postCutOff",
      avg((e."jobId" IS NOT NULL)::int::float8) AS "validShare"
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ${run.id} AND g.step BETWEEN ${from} AND ${to} AND e.status = 'scored'
    GROUP BY ROLLUP (g.step) HAVING count(*) > 0 ORDER BY g.step NULLS LAST`;
  const [rows, [whole]] = await Promise.all([means, rewardsOf(db, [run], { from, to })]);
  const { post = null, postCutOff = null } = rows.pop() ?? {};
  const parent =
    run.parentId === null ? null : await db.run.findUnique({ where: { id: run.parentId }, select: { name: true } });
  return {
    runId: run.id,
    name: run.name,
    config: run.config,
    /** The one that it began from, if that is another run's. */
    checkpoint: run.parentStep === null ? null : { step: run.parentStep, of: parent?.name ?? "a deleted run" },
    from,
    to,
    taskVersions: Object.fromEntries((whole?.tasks ?? []).map((task) => [task, run.taskVersions[task] ?? ""])),
    whole: whole ? { ...whole, post, postCutOff, terms: weigh(whole, run.config.reward) } : null,
    steps: rows.map(({ step, reward, post, validShare }) => ({ step: Number(step), reward, post, validShare })),
  };
}

/** Rounding leaves this much of an advantage that is really 0. */
const NOISE = 1e-9;

type WhatIfMeans = { step: number | null; episodes: number; flips: number } & Record<
  "reward" | "newReward",
  number | null
>;
type Flip = { episodeId: string } & Record<
  "step" | "group" | "number" | "reward" | "newReward" | "advantage" | "newAdvantage",
  number
>;

/** The same episodes under other weights: the curve, and the advantages that would change sign. */
export async function viewWhatIf(db: Tx, side: Side, { validationWeight, qualityWeight, speedWeight }: Weights) {
  const { run, from, to } = await loadSide(db, side);
  const signOf = (column: string) =>
    Prisma.raw(`CASE WHEN abs("${column}") < ${NOISE} THEN 0 ELSE sign("${column}") END`);
  const isNormalized = learnsFromReward(run.config) && run.config.normalizeAdvantages;
  const divisor = Prisma.raw(isNormalized ? `(coalesce(stddev("newReward") OVER peers, 0) + ${LEAST_DEVIATION})` : "1");
  const episodes = Prisma.sql`
    WITH paid AS (
      SELECT e.id AS "episodeId", g.step, g.number AS "group", e.number, e.reward, e.advantage,
        e.validation * ${validationWeight} + e.quality * ${qualityWeight} + e.speed * ${speedWeight} + e.penalty + e.verbosity AS "newReward"
      FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
      WHERE g."runId" = ${run.id} AND g.step BETWEEN ${from} AND ${to} AND e.status = 'scored'
    ), episodes AS (
      SELECT *, ("newReward" - avg("newReward") OVER peers) / ${divisor} AS "newAdvantage"
      FROM paid WINDOW peers AS (PARTITION BY step, "group"))`;
  const changesSign = Prisma.sql`${signOf("advantage")} <> ${signOf("newAdvantage")}`;
  const [means, flips] = await Promise.all([
    db.$queryRaw<WhatIfMeans[]>`${episodes}
      SELECT step, count(*)::int AS episodes, count(*) FILTER (WHERE ${changesSign})::int AS flips,
        avg(reward) AS reward, avg("newReward") AS "newReward"
      FROM episodes GROUP BY ROLLUP (step) ORDER BY step NULLS FIRST`,
    db.$queryRaw<Flip[]>`${episodes}
      SELECT * FROM episodes WHERE ${changesSign} ORDER BY step, "group", number LIMIT ${MAX_LISTED_FLIPS}`,
  ]);
  const [{ step: _, flips: flipCount, ...whole }, ...steps] = means as [WhatIfMeans, ...WhatIfMeans[]];
  return {
    ...whole,
    steps: steps.map(({ step, reward, newReward }) => ({ step: Number(step), reward, newReward })),
    flipCount,
    flips,
  };
}
