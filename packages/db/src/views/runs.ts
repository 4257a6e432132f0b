/** What pages and commands show of runs and steps. */

import {
  agentOf,
  bestOf,
  learnsPlaybook,
  mean,
  modeOf,
  rentsNodes,
  sum,
  type Terms,
  usesPlaybook,
} from "@trainwright/core";
import type { Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import type { Node, Prisma } from "../generated/client.ts";
import { found } from "../not-found.ts";
import { type MissingCopy, missingCopies } from "../store/adapter-copies.ts";
import { baselinesOfRun } from "../store/baselines.ts";
import { imitatedFamilies } from "../store/demonstrations.ts";
import { IS_PARTIAL, shortGroups } from "../store/groups.ts";
import { WANTED_NODE } from "../store/pods.ts";
import { findRuns, loadRun, type StoredRun } from "../store/runs.ts";
import { withTaskNames } from "../store/task-ids.ts";
import { trackingsOf } from "../store/tracking.ts";
import { runCosts } from "./costs.ts";
import { resultsOfRuns } from "./jobs.ts";
import { runningSeconds, secondsPerStep } from "./pace.ts";
import { latestGains } from "./playbooks.ts";
import { podsOfStudy } from "./pod-demand.ts";
import { LISTED_JOB } from "./scored-jobs.ts";
import { termsBy } from "./terms.ts";

const SPARKLINE_POINTS = 30;
/** The latest steps, by which the time left is judged. */
const PACE_STEPS = 10;
const PAST_ITS_TIME = "The run is past its time. It starts no other model, and is finishing the best one so far.";

export interface StepSummary extends Record<keyof Terms, number | null> {
  step: number;
  /** Episodes with a reward. Errored ones are in no mean. */
  episodes: number;
  reward: number | null;
  post: number | null;
  postCutOff: number | null;
  /** Of the checkpoint that this step made, if the held-out families were played on it. */
  heldOutReward: number | null;
}

/** How a checkpoint did on the held-out families. */
export interface HeldOutSummary {
  checkpoint: number;
  episodes: number;
  reward: number | null;
  /** Some of its episodes were cancelled, or errored. */
  isPartial: boolean;
}

export function viewHeldOut(db: Tx, runId: string): Promise<HeldOutSummary[]> {
  return db.$queryRaw`
    SELECT g.checkpoint, count(e.reward)::int AS episodes, avg(e.reward) AS reward, ${IS_PARTIAL} AS "isPartial"
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ${runId} AND g."isHeldOut" AND g.role IS NULL
    GROUP BY g.checkpoint HAVING bool_and(g."finishedAt" IS NOT NULL) ORDER BY g.checkpoint`;
}

/** Each run's mean reward at each of its steps. */
function rewardCurves(db: Tx) {
  return db.$queryRaw<{ runId: string; rewards: (number | null)[] }[]>`
    SELECT "runId", array_agg(reward ORDER BY step) AS rewards FROM (
      SELECT g."runId", g.step, sum(total) / nullif(sum(scored), 0)::float8 AS reward
      FROM "Run" r JOIN "Group" g ON g."runId" = r.id AND g.step <= r."stepsDone" JOIN (
        SELECT "groupId", sum(reward) AS total, count(reward) AS scored FROM "Episode" GROUP BY "groupId"
      ) e ON e."groupId" = g.id
      GROUP BY g."runId", g.step) steps
    GROUP BY "runId"`;
}

const viewCopy = ({ step, error, failures }: MissingCopy) => ({ step, error, failures });

export async function listRuns(db: Tx) {
  const runs = await findRuns(db, { orderBy: { createdAt: "desc" } });
  const ids = runs.map(({ id }) => id);
  const [curves, costOf, results] = await Promise.all([rewardCurves(db), runCosts(db, ids), resultsOfRuns(db, ids)]);
  const copies = await missingCopies(db);
  return runs.map(({ id, name, notes, status, stepsDone, config, createdAt, archivedAt, parentStep, studyId }) => {
    const rewards = curves.find(({ runId }) => runId === id)?.rewards ?? [];
    const width = Math.ceil(rewards.length / SPARKLINE_POINTS);
    const starts = [...rewards.keys()].filter((index) => index % width === 0);
    return {
      runId: id,
      name,
      notes,
      mode: config.mode,
      agent: config.agent.model,
      /** Of another run, if it began from one. */
      checkpoint: parentStep,
      studyId,
      status,
      isArchived: archivedAt !== null,
      stepsDone,
      stepsPlanned: config.steps,
      lastReward: rewards.at(-1) ?? null,
      sparkline: starts.map((start) => mean(rewards.slice(start, start + width))),
      result: results.get(id) ?? null,
      costUsd: costOf(id),
      missingCopies: copies.filter(({ runId }) => runId === id).map(viewCopy),
      createdAt: createdAt.toISOString(),
    };
  });
}

/** Untrained scores by task, then by base model. Null until they have been measured. */
async function viewBaselines(db: Tx, runId: string) {
  const byTask = [...(await baselinesOfRun(db, runId))].map(([task, models]) => {
    const scores = models.map(({ baseModel, score, cutOffShare }) => [baseModel, { score, cutOffShare }] as const);
    return [task, Object.fromEntries(scores)] as const;
  });
  return byTask.length > 0 ? Object.fromEntries(byTask) : null;
}

export async function viewRun(db: Tx, runId: string) {
  const run = await loadRun(db, runId);
  const { name, notes, status, pauseReason, config, stepsDone, parentId, parentStep } = run;
  const heldOut = await viewHeldOut(db, runId);
  const trained = await db.$queryRaw<Omit<StepSummary, "heldOutReward">[]>`
    SELECT g.step, count(e.reward)::int AS episodes, avg(e.reward) AS reward, ${termsBy("avg")},
      avg(e.post) AS post, avg(e."postCutOff") AS "postCutOff"
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ${runId} AND g.step <= ${stepsDone}
    GROUP BY g.step ORDER BY g.step`;
  const steps = trained.map((step): StepSummary => {
    const result = heldOut.find(({ checkpoint, isPartial }) => checkpoint === step.step && !isPartial);
    return { ...step, heldOutReward: result?.reward ?? null };
  });
  const ofRun = { where: { runId }, select: { step: true }, orderBy: { step: "asc" } } as const;
  const kept = await (usesPlaybook(config) ? db.playbook.findMany(ofRun) : db.checkpoint.findMany(ofRun));
  const checkpoints = kept.map(({ step }) => step);
  const costUsd = (await runCosts(db, [runId]))(runId);
  const forkedFrom = parentId !== null && parentStep !== null ? { runId: parentId, step: parentStep } : null;
  const short = modeOf(config).isOnLeaderboard ? await shortGroups(db, runId, config) : [];
  const stepSeconds = status === "running" ? await secondsPerStep(db, run, PACE_STEPS) : null;
  const { minutes } = config.tune;
  const isTimed = minutes !== undefined && status === "running" && config.steps === 0;
  const timeLeft = isTimed ? minutes * 60 - (await runningSeconds(db, runId)) : null;
  const isLate = timeLeft !== null && timeLeft < 1;
  return {
    runId,
    name,
    notes,
    status,
    result: (await resultsOfRuns(db, [runId])).get(runId) ?? null,
    isArchived: run.archivedAt !== null,
    secondsLeft: isLate ? null : (timeLeft ?? (stepSeconds === null ? null : stepSeconds * (config.steps - stepsDone))),
    codeVersion: run.codeVersion,
    pauseReason,
    pauseCause: run.pauseCause,
    isOverBudget: run.pauseCause === "budget",
    delay: status === "running" ? ((await delayOf(db, run)) ?? (isLate ? PAST_ITS_TIME : null)) : null,
    /** What one of its pods did when it was asked to end itself. */
    podSelfEnd: (await db.node.findFirst({ where: { runId, selfEnd: { not: null } } }))?.selfEnd ?? null,
    /** Errored episodes that an evaluation has given up playing again. Resuming it tries them once more. */
    missingEpisodes: sum(short.map(({ missing }) => missing)),
    config,
    /** Of its chat APIs, as they were at its first call. The prices in its config come before them. */
    listPrices: run.listPrices,
    baselines: await viewBaselines(db, runId),
    stepsDone,
    checkpoints,
    lastCheckpoint: checkpoints.at(-1) ?? null,
    /** By held-out reward. With no whole result to go by it is the last, as it is for a playbook, whose checks have chosen. */
    bestCheckpoint:
      bestOf(heldOut.filter(({ checkpoint }) => checkpoints.includes(checkpoint) && !usesPlaybook(config)))
        ?.checkpoint ??
      checkpoints.at(-1) ??
      null,
    /** Its last and best checkpoints, while their adapters are still only at the service that trained them. */
    missingCopies: run.copiesAdapters ? (await missingCopies(db, runId)).map(viewCopy) : [],
    forkedFrom,
    /** Where a copy of it would start. Its own checkpoint 0 has the same weights, and outlives a deleted parent. */
    startsFrom: forkedFrom ?? (parentStep === null ? null : { runId, step: 0 }),
    study:
      run.studyId === null
        ? null
        : await db.study.findUnique({ where: { id: run.studyId }, select: { id: true, name: true } }),
    /** The families whose episodes its agent has imitated. */
    imitatedFamilies: [...new Set(await imitatedFamilies(db, runId))],
    costUsd,
    steps,
    heldOut,
    trackers: await trackingsOf(db, runId),
    /** Those of its latest playbook. */
    gains: learnsPlaybook(config) ? await latestGains(db, runId) : undefined,
  };
}

/** Oldest first. */
export async function viewTransitions(db: Tx, runId: string) {
  const rows = await db.runTransition.findMany({ where: { runId }, orderBy: { id: "asc" }, omit: { runId: true } });
  return rows.map(({ createdAt, ...transition }) => ({ ...transition, at: createdAt.toISOString() }));
}

export function statusOfPod({ problem, logTail }: Node): string {
  const lastLine = logTail ? ` Its log says: ${logTail.split("\n").at(-1)}` : "";
  return (problem ?? "A pod is booting, which takes some minutes.") + lastLine;
}

async function delayOf(
  db: Tx,
  { id, config, delay, reportedAs, studyId, preparedAt }: StoredRun,
): Promise<string | null> {
  const pods = await db.node.findMany({ where: { runId: id, state: WANTED_NODE }, orderBy: { createdAt: "asc" } });
  const pod = pods.some(({ state }) => state === "ready") ? undefined : pods[0];
  if (delay) return delay;
  if (pod) return statusOfPod(pod);
  if (studyId && !preparedAt && rentsNodes(config) && (await podsOfStudy(db, studyId)).shares.get(id) === 0)
    return "It waits for its turn, as earlier runs of its study have all of the study's pods.";
  const retried = await db.lease.findFirst({
    where: { runId: id, retryReason: { not: null } },
    orderBy: { key: "asc" },
  });
  if (retried) return `The provider is failing, and its calls are being tried again. ${retried.retryReason}`;
  if (agentOf(config.agent.model).isOutside)
    return `It is played from outside, and moves on when its MCP client does. Ask that to play Trainwright's run ${id}.`;
  return reportedAs === "stalled" ? "The run has stalled: nothing has moved it on for a long time." : null;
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
  return { metrics: COLUMNS.step.metrics.decode(metrics), groups: await viewGroups(db, { runId, step: number }) };
}

async function viewGroups(db: Tx, where: Prisma.GroupWhereInput) {
  const groups = await db.group.findMany({
    where,
    orderBy: [{ isHeldOut: "asc" }, { number: "asc" }],
    include: {
      episodes: {
        orderBy: { number: "asc" },
        omit: { draftJson: true, reportJson: true },
        include: { job: LISTED_JOB },
      },
    },
  });
  return (await withTaskNames(db, groups)).map(({ finishedAt, ...group }) => ({
    ...group,
    finished: finishedAt !== null,
    meanReward: mean(group.episodes.map(({ reward }) => reward)),
  }));
}

/** One flat row for each of a run's episodes. */
export async function viewEpisodes(db: Tx, runId: string) {
  const { config } = await loadRun(db, runId);
  return (await viewGroups(db, { runId })).flatMap(
    ({ number: group, step, task, instance, checkpoint, isHeldOut, role, pair, episodes }) =>
      episodes.map(({ id, groupId: _, number, job, verbosity, writtenTokens, ...episode }) => {
        const place = {
          episodeId: id,
          step,
          group,
          episode: number,
          isHeldOut,
          task,
          checkpoint,
          ...(instance !== null && { instance }),
          ...(usesPlaybook(config) && { role, pair }),
        };
        const ofJob = { jobStatus: job?.status ?? null, baseModel: job?.baseModel ?? null };
        return { ...place, ...episode, ...ofJob, verbosity, writtenTokens };
      }),
  );
}
