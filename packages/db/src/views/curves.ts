/** A run's charts: everything that is measured once a step. */

import {
  type Funnel,
  idleReward,
  learnsFromReward,
  modeOf,
  type Terms,
  type UpdateMetrics,
  weigh,
  weighsTasks,
} from "@trainwright/core";
import type { Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import { Prisma } from "../generated/client.ts";
import { baselinesOfRun, bestScoreOf } from "../store/baselines.ts";
import { IS_PARTIAL } from "../store/groups.ts";
import { loadRun, type StoredRun } from "../store/runs.ts";
import { taskIds, withTaskNames } from "../store/task-ids.ts";
import { termsBy } from "./terms.ts";

/** A point on the step axis. Those of the runs that this one was forked from lie at 0 and before. */
export interface Placed {
  x: number;
  runId: string;
  step: number;
}

type Score = number | null;

interface StepRow extends Funnel, Record<keyof Terms, Score> {
  step: number;
  reward: Score;
  /** The rewards' standard deviation. */
  spread: Score;
  post: Score;
  postCutOff: Score;
  /** The best untrained score, on the tasks of the jobs that trained. */
  baseline: number;
  meanBaseline: number;
  /** Unlike the funnel, these three leave out the episodes that errored, as every share does. */
  scored: number;
  validJobs: number;
  validAtOnce: number;
  /** Of the episodes that submitted. */
  attempts: Score;
  writtenTokens: Score;
  /** The mean of the advantages, without their signs. */
  advantageSize: Score;
  usedBaselines: Score;
  /** Of the valid jobs: the first quartile, the median and the third. */
  learningRates: number[] | null;
  lag: number;
  noSignal: Score;
}

export interface StepPoint extends Placed, Omit<StepRow, keyof Terms | "meanBaseline"> {
  /** What each component added to the mean reward. */
  terms: Terms | null;
  /** What a job that teaches nothing would have earned. */
  idleReward: number;
  /** How many valid jobs chose each. */
  baseModels: Record<string, number>;
  primeRlKeys: Record<string, number>;
  /** How many groups each task got, if the run weighs its tasks. */
  groups?: Record<string, number>;
  update: UpdateMetrics | null;
}

export interface FamilyPoint extends Placed {
  family: string;
  isHeldOut: boolean;
  episodes: number;
  /** Some of its episodes were cancelled, or errored. */
  isPartial: boolean;
  reward: Score;
  post: Score;
  baseline: number;
}

export interface CurveQuery {
  familyOf(task: string): string;
  /** Narrows `steps` to one family. */
  family?: string;
}

/** Joins g, e and t: each group, its episodes, and its task's family and best baseline. */
async function episodesOf(db: Tx, run: StoredRun, { familyOf, family }: CurveQuery): Promise<Prisma.Sql> {
  const baselines = await baselinesOfRun(db, run.id);
  const names = [...baselines.keys()].filter((task) => !family || familyOf(task) === family);
  const [ids, best] = [names.map(await taskIds(db, names)), names.map((task) => bestScoreOf(baselines.get(task)))];
  return Prisma.sql`"Group" g JOIN "Episode" e ON e."groupId" = g.id AND g."runId" = ${run.id}
    JOIN unnest(${ids}::text[], ${names.map(familyOf)}::text[], ${best}::float8[]) t("taskId", family, best) USING ("taskId")`;
}

const BASELINE = Prisma.sql`coalesce(avg(t.best) FILTER (WHERE e.post IS NOT NULL), avg(t.best))`;

async function stepsOf(db: Tx, run: StoredRun, lastStep: number, query: CurveQuery) {
  const episodes = await episodesOf(db, run, query);
  const means = db.$queryRaw<StepRow[]>`
    SELECT g.step, count(*)::int AS started, count(*) FILTER (WHERE e.attempts > 0)::int AS submitted,
      count(e."jobId")::int AS valid, count(e.post)::int AS trained,
      count(*) FILTER (WHERE e.uplift > 0)::int AS "beatBaseline",
      avg(e.reward) AS reward, stddev_pop(e.reward) AS spread, ${termsBy("avg")}, avg(e.post) AS post,
      avg(e."postCutOff") AS "postCutOff", ${BASELINE} AS baseline, avg(t.best) AS "meanBaseline",
      count(e.reward)::int AS scored, count(e.reward) FILTER (WHERE e."jobId" IS NOT NULL)::int AS "validJobs",
      count(e.reward) FILTER (WHERE e."jobId" IS NOT NULL AND e.attempts = 1)::int AS "validAtOnce",
      avg(e.attempts::float8) FILTER (WHERE e.status = 'scored' AND e.attempts > 0) AS attempts,
      avg(e."writtenTokens")::float8 AS "writtenTokens", avg(abs(e.advantage)) AS "advantageSize",
      avg(e."usedBaselines"::int::float8) AS "usedBaselines",
      percentile_disc(ARRAY[0.25, 0.5, 0.75]) WITHIN GROUP (ORDER BY e."learningRate") AS "learningRates",
      avg((g.step - 1 - g.checkpoint)::float8) AS lag, avg((NOT g."hasSignal")::int::float8) AS "noSignal"
    FROM ${episodes} WHERE g.step <= ${lastStep} GROUP BY g.step ORDER BY g.step`;
  const counts = db.$queryRaw<{ step: number; isModel: boolean; name: string; count: number }[]>`
    SELECT step, c.place = 1 AS "isModel", c.name, sum(jobs)::int AS count FROM (
      SELECT g.step, j."baseModel", e."primeRlKeys", count(*) AS jobs
      FROM ${episodes} JOIN "Job" j ON j.id = e."jobId" WHERE g.step <= ${lastStep} AND e.status = 'scored' GROUP BY 1, 2, 3
    ) alike, unnest("baseModel" || "primeRlKeys") WITH ORDINALITY c(name, place)
    WHERE c.name IS NOT NULL GROUP BY 1, 2, 3`;
  const stored = db.step.findMany({ where: { runId: run.id }, select: { number: true, metrics: true } });
  const [rows, choices, updates] = await Promise.all([means, counts, stored]);

  const settings = run.config.reward;
  const metricsAt = new Map(updates.map(({ number, metrics }) => [number, COLUMNS.step.metrics.decode(metrics)]));
  const points = new Map<number, Omit<StepPoint, "x" | "runId">>();
  for (const { validation, quality, speed, penalty, verbosity, meanBaseline, ...row } of rows) {
    points.set(row.step, {
      ...row,
      terms: row.reward === null ? null : weigh({ validation, quality, speed, penalty, verbosity } as Terms, settings),
      idleReward: idleReward(meanBaseline, settings),
      baseModels: {},
      primeRlKeys: {},
      update: metricsAt.get(row.step) ?? null,
    });
  }
  for (const { step, isModel, name, count } of choices) {
    const point = points.get(step);
    if (point) point[isModel ? "baseModels" : "primeRlKeys"][name] = count;
  }
  const where = { runId: run.id, step: { lte: lastStep } };
  const groups = weighsTasks(run.config) ? await db.group.groupBy({ by: ["step", "taskId"], where, _count: true }) : [];
  for (const { step, task, _count } of await withTaskNames(db, groups)) {
    const point = points.get(Number(step));
    if (point) point.groups = { ...point.groups, [task]: _count };
  }
  return [...points.values()];
}

/** A held-out point stands at the step whose checkpoint played it, once all of that checkpoint's groups are done. */
async function familiesOf(db: Tx, run: StoredRun, lastStep: number, { familyOf }: CurveQuery) {
  return db.$queryRaw<Omit<FamilyPoint, "x" | "runId">[]>`
    SELECT CASE WHEN g."isHeldOut" THEN g.checkpoint ELSE g.step END AS step, t.family, g."isHeldOut",
      count(e.reward)::int AS episodes, ${IS_PARTIAL} AS "isPartial", avg(e.reward) AS reward, avg(e.post) AS post, ${BASELINE} AS baseline
    FROM ${await episodesOf(db, run, { familyOf })}
    WHERE CASE WHEN g."isHeldOut" THEN g.checkpoint ELSE g.step END <= ${lastStep} AND g.role IS NULL AND NOT (g."isHeldOut" AND g.checkpoint IN (
      SELECT checkpoint FROM "Group" WHERE "runId" = ${run.id} AND "isHeldOut" AND role IS NULL AND "finishedAt" IS NULL))
    GROUP BY 1, 2, 3 ORDER BY 1, 2`;
}

/** The run's own steps, after those of the runs that trained its first checkpoint. */
export async function viewCurves(db: Tx, runId: string, query: CurveQuery) {
  const curves = { steps: [] as StepPoint[], families: [] as FamilyPoint[], names: {} as Record<string, string> };
  let run = await loadRun(db, runId);
  for (let [lastStep, shift] = [run.stepsDone, 0]; ; ) {
    const place = <Point extends { step: number }>(point: Point) => ({
      ...point,
      runId: run.id,
      x: point.step - shift,
    });
    // A fork's first checkpoint is its parent's last here, and its held-out result replaces the parent's.
    const isReplaced = ({ x, isHeldOut }: FamilyPoint) =>
      isHeldOut && curves.families.some((later) => later.isHeldOut && later.x === x);
    curves.names[run.id] = run.name;
    const [steps, families] = await Promise.all([
      stepsOf(db, run, lastStep, query),
      familiesOf(db, run, lastStep, query),
    ]);
    curves.steps.unshift(...steps.map(place));
    curves.families.unshift(...families.map(place).filter((point) => !isReplaced(point)));

    if (run.parentId === null || run.parentStep === null || !learnsFromReward(run.config)) return curves;
    [lastStep, shift] = [run.parentStep, shift + run.parentStep];
    run = await loadRun(db, run.parentId);
    if (!modeOf(run.config).playsTasks) return curves;
  }
}
