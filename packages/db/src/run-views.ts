/** What pages and commands show of runs and steps. */
import { mean, type UpdateMetrics } from "@trainwright/core";
import type { Tx } from "./client.ts";
import type { Prisma } from "./generated/client.ts";
import { runCosts } from "./ledger.ts";
import { found } from "./not-found.ts";
import { loadRun, toStoredRun } from "./runs.ts";

export interface StepSummary {
  step: number;
  /** Episodes with a reward. Errored ones are in no mean. */
  episodes: number;
  reward: number | null;
  validation: number | null;
  quality: number | null;
  speed: number | null;
  penalty: number | null;
  post: number | null;
  heldOutReward: number | null;
}

export async function listRuns(db: Tx) {
  const runs = (await db.run.findMany({ orderBy: { createdAt: "desc" } })).map(toStoredRun);
  const ids = runs.map(({ id }) => id);
  const costOf = await runCosts(db, ids);
  const latest = await db.$queryRaw<{ runId: string; reward: number | null }[]>`
    SELECT r.id AS "runId", avg(e.reward) AS reward
    FROM "Run" r JOIN "Group" g ON g."runId" = r.id AND g.step = r."stepsDone" JOIN "Episode" e ON e."groupId" = g.id
    GROUP BY r.id`;
  return runs.map(({ id, name, status, stepsDone, config, createdAt }) => ({
    runId: id,
    name,
    status,
    stepsDone,
    stepsPlanned: config.steps,
    lastReward: latest.find(({ runId }) => runId === id)?.reward ?? null,
    costUsd: costOf(id),
    createdAt: createdAt.toISOString(),
  }));
}

export async function viewRun(db: Tx, runId: string) {
  const run = await loadRun(db, runId);
  const { name, status, pauseReason, config, baselines, stepsDone, parentId, parentStep } = run;
  const steps = await db.$queryRaw<StepSummary[]>`
    SELECT g.step, count(e.reward)::int AS episodes, avg(e.reward) AS reward, avg(e.validation) AS validation,
      avg(e.quality) AS quality, avg(e.speed) AS speed, avg(e.penalty) AS penalty, avg(e.post) AS post,
      NULL::float8 AS "heldOutReward"
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ${runId} AND g.step <= ${stepsDone}
    GROUP BY g.step ORDER BY g.step`;
  const costUsd = (await runCosts(db, [runId]))(runId);
  const forkedFrom = parentId !== null && parentStep !== null ? { runId: parentId, step: parentStep } : null;
  return { runId, name, status, pauseReason, config, baselines, stepsDone, forkedFrom, costUsd, steps };
}

/** The groups that no finished step has trained on. */
export async function viewOpenGroups(db: Tx, runId: string) {
  const { stepsDone } = await loadRun(db, runId);
  return viewGroups(db, { runId, OR: [{ step: null }, { step: { gt: stepsDone } }] });
}

export async function viewStep(db: Tx, runId: string, number: number) {
  const row = await db.step.findUnique({ where: { runId_number: { runId, number } } });
  const { metrics } = found(row, `step ${number} in run "${runId}"`);
  return { metrics: metrics as UpdateMetrics | null, groups: await viewGroups(db, { runId, step: number }) };
}

async function viewGroups(db: Tx, where: Prisma.GroupWhereInput) {
  const job = { select: { status: true, baseModel: true } };
  const groups = await db.group.findMany({
    where,
    orderBy: { number: "asc" },
    include: { episodes: { orderBy: { number: "asc" }, include: { job } } },
  });
  return groups.map(({ finishedAt: _, ...group }) => ({
    ...group,
    meanReward: mean(group.episodes.map(({ reward }) => reward)),
  }));
}

export async function viewEpisode(db: Tx, episodeId: string) {
  const group = { select: { number: true, task: true, step: true, checkpoint: true } };
  const row = await db.episode.findUnique({ where: { id: episodeId }, include: { group } });
  return found(row, `episode "${episodeId}"`);
}
