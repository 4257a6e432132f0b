/** What pages and commands show of runs and steps. */
import { mean, type UpdateMetrics } from "@trainwright/core";
import type { Tx } from "./client.ts";
import type { Draft } from "./episodes.ts";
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
  postCutOff: number | null;
  /** Of the checkpoint that this step made, if that was probed. */
  heldOutReward: number | null;
}

/** How a checkpoint did on the held-out families. */
export interface HeldOutSummary {
  checkpoint: number;
  episodes: number;
  reward: number | null;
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
    mode: config.mode,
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
  const heldOut = await db.$queryRaw<HeldOutSummary[]>`
    SELECT g.checkpoint, count(e.reward)::int AS episodes, avg(e.reward) AS reward
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ${runId} AND g."isHeldOut"
    GROUP BY g.checkpoint HAVING bool_and(g."finishedAt" IS NOT NULL) ORDER BY g.checkpoint`;
  const trained = await db.$queryRaw<Omit<StepSummary, "heldOutReward">[]>`
    SELECT g.step, count(e.reward)::int AS episodes, avg(e.reward) AS reward, avg(e.validation) AS validation,
      avg(e.quality) AS quality, avg(e.speed) AS speed, avg(e.penalty) AS penalty, avg(e.post) AS post,
      avg(e."postCutOff") AS "postCutOff"
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ${runId} AND g.step <= ${stepsDone}
    GROUP BY g.step ORDER BY g.step`;
  const steps = trained.map((step): StepSummary => {
    return { ...step, heldOutReward: heldOut.find(({ checkpoint }) => checkpoint === step.step)?.reward ?? null };
  });
  const lastCheckpoint = (await db.checkpoint.aggregate({ where: { runId }, _max: { step: true } }))._max.step;
  const costUsd = (await runCosts(db, [runId]))(runId);
  const forkedFrom = parentId !== null && parentStep !== null ? { runId: parentId, step: parentStep } : null;
  return {
    runId,
    name,
    status,
    pauseReason,
    config,
    baselines,
    stepsDone,
    lastCheckpoint,
    forkedFrom,
    costUsd,
    steps,
    heldOut,
  };
}

/** The groups that no finished step has used, and the held-out ones still playing. */
export async function viewOpenGroups(db: Tx, runId: string) {
  const { stepsDone } = await loadRun(db, runId);
  const unused = [{ step: null, isHeldOut: false }, { step: { gt: stepsDone } }, { finishedAt: null }];
  return viewGroups(db, { runId, OR: unused });
}

export function viewHeldOutGroups(db: Tx, runId: string) {
  return viewGroups(db, { runId, isHeldOut: true });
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
    orderBy: [{ isHeldOut: "asc" }, { number: "asc" }],
    include: { episodes: { orderBy: { number: "asc" }, omit: { draftJson: true }, include: { job } } },
  });
  return groups.map(({ finishedAt: _, ...group }) => ({
    ...group,
    meanReward: mean(group.episodes.map(({ reward }) => reward)),
  }));
}

/** One flat row for each of a run's episodes. */
export async function viewEpisodes(db: Tx, runId: string) {
  await loadRun(db, runId);
  return (await viewGroups(db, { runId })).flatMap(({ number: group, step, task, checkpoint, isHeldOut, episodes }) =>
    episodes.map(({ id, groupId: _, number, job, ...episode }) => {
      const place = { episodeId: id, step, group, episode: number, isHeldOut, task, checkpoint };
      return { ...place, ...episode, jobStatus: job?.status ?? null, baseModel: job?.baseModel ?? null };
    }),
  );
}

export async function viewEpisode(db: Tx, episodeId: string) {
  const group = { select: { number: true, task: true, step: true, checkpoint: true, isHeldOut: true } };
  const row = await db.episode.findUnique({ where: { id: episodeId }, include: { group } });
  const { draftJson, ...episode } = found(row, `episode "${episodeId}"`);
  return { ...episode, draft: draftJson && episode.status === "playing" ? (JSON.parse(draftJson) as Draft) : null };
}
