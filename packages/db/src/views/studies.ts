/** What pages, commands and exports show of studies. */

import {
  armName,
  armResult,
  comparisonWarnings,
  isControl,
  learnsFromReward,
  rentsNodes,
  type SeedCurve,
  sum,
  type Terms,
  weigh,
} from "@trainwright/core";
import type { Tx } from "../client.ts";
import type { RunStatus } from "../generated/client.ts";
import type { StoredRun } from "../store/runs.ts";
import { loadStudy } from "../store/studies.ts";
import { runCosts } from "./costs.ts";
import { termsBy } from "./terms.ts";

const BY_PRECEDENCE: RunStatus[] = ["running", "paused", "cancelled", "completed"];

const statusOf = (runs: Pick<StoredRun, "status">[]): RunStatus =>
  BY_PRECEDENCE.find((status) => runs.some((run) => run.status === status)) ?? "cancelled";

const totalOf = (costs: (number | null)[]) => (costs.includes(null) ? null : sum(costs.map(Number)));

export async function listStudies(db: Tx) {
  const runs = { select: { id: true, status: true, arm: true } };
  const studies = await db.study.findMany({
    include: { runs },
    omit: { planJson: true },
    orderBy: { createdAt: "desc" },
  });
  const costOf = await runCosts(
    db,
    studies.flatMap((study) => study.runs.map(({ id }) => id)),
  );
  return studies.map(({ id, name, createdAt, runs: own }) => ({
    studyId: id,
    name,
    status: statusOf(own),
    arms: new Set(own.map(({ arm }) => arm)).size,
    runs: own.length,
    runsDone: own.filter(({ status }) => status === "completed").length,
    costUsd: totalOf(own.map((run) => costOf(run.id))),
    createdAt: createdAt.toISOString(),
  }));
}

async function curvesOf(db: Tx, runs: StoredRun[]): Promise<(run: StoredRun) => SeedCurve> {
  const rows = await db.$queryRaw<
    (Terms & { runId: string; step: number; reward: number; writtenTokens: number | null })[]
  >`
    SELECT g."runId", g.step, avg(e.reward) AS reward, ${termsBy("avg")}, avg(e."writtenTokens")::float8 AS "writtenTokens"
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ANY(${runs.map(({ id }) => id)}) AND g.step IS NOT NULL AND e.status = 'scored' GROUP BY 1, 2`;
  const byStep = new Map(rows.map((row) => [`${row.runId} ${row.step}`, row]));
  return ({ id, config, stepsDone }) => ({
    seed: config.seed,
    steps: Array.from({ length: stepsDone }, (_, index) => {
      const row = byStep.get(`${id} ${index + 1}`);
      return row ? { reward: row.reward, writtenTokens: row.writtenTokens, terms: weigh(row, config.reward) } : null;
    }),
  });
}

export async function viewStudy(db: Tx, studyId: string) {
  const { name, study, arms, runs } = await loadStudy(db, studyId);
  const [curveOf, costOf] = await Promise.all([
    curvesOf(db, runs),
    runCosts(
      db,
      runs.map(({ id }) => id),
    ),
  ]);
  const isShort = ({ stepsDone, config }: StoredRun) => stepsDone < config.steps;
  // A run that was cancelled alone would hold every figure at the step where it stopped.
  const kept = runs.filter((run) => run.status !== "cancelled" || !isShort(run));
  // On pods the runs take turns, and one that waits for its turn would hold every figure at step 0.
  const finished = runs.some(({ config }) => rentsNodes(config)) ? runs.filter((run) => !isShort(run)) : [];
  const counted = [finished, kept].find(({ length }) => length > 0) ?? runs;
  // Arms are compared at one step, or the one that had run further would look the better.
  const reached = Math.min(...counted.filter(isShort).map(({ stepsDone }) => stepsDone));
  return {
    studyId,
    name,
    status: statusOf(runs),
    seeds: study.seeds,
    warnings: comparisonWarnings(runs.filter(({ config }) => config.seed === runs[0]?.config.seed)),
    pauseReason: runs.find(({ pauseReason }) => pauseReason)?.pauseReason ?? null,
    isOverBudget: runs.some(({ pauseCause }) => pauseCause === "budget"),
    budgetUsd: runs[0]?.config.budgetUsd ?? null,
    costUsd: totalOf(runs.map(({ id }) => costOf(id))),
    stepsDone: sum(runs.map(({ stepsDone }) => stepsDone)),
    stepsPlanned: sum(runs.map(({ config }) => config.steps)),
    arms: arms.map((settings, place) => {
      const own = runs.filter(({ arm }) => arm === place);
      const { steps = 0, mode = "train" } = own[0]?.config ?? {};
      const isLearning = learnsFromReward({ mode });
      const curves = own.filter((run) => counted.includes(run)).map(curveOf);
      const result = armResult(curves, Math.min(steps, reached), isLearning);
      return {
        name: armName(settings),
        settings,
        isControl: own.some(({ config }) => isControl(config)),
        steps,
        runs: own.map(({ id, status, stepsDone, config }) => ({ runId: id, seed: config.seed, status, stepsDone })),
        ...result,
        isPartial: result.to < steps || result.bySeed.length < study.seeds,
      };
    }),
  };
}
