/** What earlier runs have measured that bears on a run's time and cost. */
import {
  type Done,
  type Evidence,
  isOnRunpod,
  learnsFromReward,
  type MeasuredEpisodes,
  type MeasuredJobs,
  newEpisodes,
  type RunConfig,
  rentsNodes,
  sum,
  trainsWeights,
} from "@trainwright/core";
import type { Tx } from "../client.ts";
import { ledgerOf } from "../store/ledger.ts";
import { findRuns, type StoredRun, sharersOfBudget } from "../store/runs.ts";
import { secondsPerStep } from "./pace.ts";

const RECENT_RUNS = 50;
/** Enough for a steady mean, and few enough that a long run's forecast is quick and follows what its agent does now. */
const LATEST_EPISODES = 400;

type Likeness = (config: RunConfig) => unknown[];
type Summed = "input" | "cached" | "output" | "cost";

async function measureEpisodes(db: Tx, run: StoredRun): Promise<MeasuredEpisodes | null> {
  const { id: runId, name, config, stepsDone } = run;
  const [means] = await db.$queryRaw<[{ episodes: number } & Record<Summed, number | null>]>`
    WITH latest AS (
      SELECT e.id FROM "Episode" e JOIN "Group" g ON g.id = e."groupId"
      WHERE e."runId" = ${runId} AND e.status = 'scored' ORDER BY g.number DESC LIMIT ${LATEST_EPISODES})
    SELECT episodes, input / episodes AS input, cached / episodes AS cached, output / episodes AS output,
      cost / episodes AS cost
    FROM (SELECT count(*)::float8 AS episodes FROM latest) counted, (
      -- A sum is null if any of its rows is, as a partial one would look like the total.
      SELECT CASE WHEN every("inputTokens" IS NOT NULL) THEN sum("inputTokens") END AS input,
        sum("cachedTokens") AS cached, sum("outputTokens") AS output,
        CASE WHEN every("costUsd" IS NOT NULL) THEN sum("costUsd") END AS cost
      FROM "LedgerEntry" WHERE kind = 'llm' AND "episodeId" IN (SELECT id FROM latest)) sums`;
  const { episodes, input, cached, output, cost } = means;
  if (episodes === 0) return null;
  const [updates] = await db.$queryRaw<[{ tokens: number | null }]>`
    SELECT sum("inputTokens")::float8 AS tokens FROM ${ledgerOf([runId])} WHERE kind = 'update'`;
  const scored = { runId, status: "scored" } as const;
  const own = await db.episode.count({ where: { ...scored, jobId: { not: null }, sharesJob: false } });
  const jobs = own + (await db.pilot.count({ where: { episode: scored } }));
  const weight = newEpisodes(config, await db.episode.count({ where: scored }));
  const perStep = config.groupsPerStep * config.groupSize;
  const stepSeconds = await secondsPerStep(db, run);
  // A study's runs share the nodes, so each step's time saw a step of every one.
  const together = (await sharersOfBudget(db, runId)).length;
  return {
    ...{ runId, name, episodes, agentCostUsd: cost, jobsPerEpisode: jobs / weight },
    usage: input === null ? null : { inputTokens: input, cachedTokens: cached ?? 0, outputTokens: output ?? 0 },
    trainedTokens:
      learnsFromReward(config) && trainsWeights(config) ? (updates.tokens ?? 0) / (stepsDone * perStep) : null,
    seconds:
      stepSeconds && learnsFromReward(config) && !rentsNodes(config)
        ? (stepSeconds * stepsDone) / (together * weight)
        : null,
  };
}

/** A job that crashed at once is paid for too, and counts. */
async function measureJobs(db: Tx, { id: runId, name }: StoredRun): Promise<MeasuredJobs[]> {
  const rows = await db.$queryRaw<Omit<MeasuredJobs, "runId" | "name">[]>`
    SELECT "baseModel", count(*)::int AS jobs, avg(seconds) AS seconds FROM (
      SELECT "baseModel", (SELECT sum(seconds) FROM "LedgerEntry" WHERE "jobId" = j.id AND kind = 'node') AS seconds
      FROM "Job" j WHERE "runId" = ${runId} AND status IN ('succeeded', 'crashed')
      ORDER BY "finishedAt" DESC LIMIT ${LATEST_EPISODES}) latest
    WHERE seconds > 0 GROUP BY "baseModel"`;
  return rows.map((row) => ({ ...row, runId, name }));
}

async function gpuPricesPaid(db: Tx, { nodes }: RunConfig, recent: StoredRun[]): Promise<Record<string, number>> {
  const runs = recent.filter(({ config }) => isOnRunpod(config) && config.nodes.cloud === nodes.cloud);
  const pods = await db.node.findMany({
    where: { runId: { in: runs.map(({ id }) => id) }, podId: { not: null }, priceUsdPerHour: { not: null } },
    orderBy: { createdAt: "asc" },
    select: { runId: true, gpuType: true, priceUsdPerHour: true },
  });
  const gpusOf = (runId: string | null) => Number(runs.find(({ id }) => id === runId)?.config.nodes.gpusPerPod);
  return Object.fromEntries(pods.map((pod) => [pod.gpuType, Number(pod.priceUsdPerHour) / gpusOf(pod.runId)]));
}

/**
 * Of the recent runs that are alike, the one that went furthest counts. `own` is a run whose forecast this is, which
 * comes before any other once it has made a step.
 */
export async function evidenceFor(
  db: Tx,
  config: RunConfig,
  isLikeItsTasks: (run: StoredRun) => boolean,
  own?: StoredRun,
): Promise<Evidence> {
  const recent = await findRuns(db, { orderBy: { createdAt: "desc" }, take: RECENT_RUNS });
  const others = recent.filter((run) => run.stepsDone > 0 && isLikeItsTasks(run));
  const runs = [...(own?.stepsDone ? [own] : []), ...others.sort((a, b) => b.stepsDone - a.stepsDone)];
  const alike = (likeness: Likeness) =>
    runs.find((run) => JSON.stringify(likeness(run.config)) === JSON.stringify(likeness(config)));
  const played = alike(({ agent, episode }) => [agent.model, agent.thinking, agent.reasoningEffort, episode.brief]);
  // Another agent writes other jobs.
  const trained = alike(({ agent, trainer, nodes }) => [agent.model, trainer, nodes.provider]);
  const { trainer, nodes } = config;
  const isRunpod = isOnRunpod(config);
  return {
    episodes: played ? await measureEpisodes(db, played) : null,
    jobs: trained ? await measureJobs(db, trained) : [],
    hadSameBaseModels: trained?.config.baseModels.join() === config.baseModels.join(),
    benchmarked: isRunpod ? await db.gpuResult.findMany({ where: { trainer, gpuType: { in: nodes.gpuTypes } } }) : [],
    gpuUsdPerHour: isRunpod ? await gpuPricesPaid(db, config, recent) : {},
  };
}

export async function doneSoFar(db: Tx, { id: runId, stepsDone, preparedAt }: StoredRun): Promise<Done> {
  const counts = await db.episode.groupBy({ by: ["status"], where: { runId }, _count: true });
  const countOf = (...statuses: string[]) => sum(counts.map((row) => (statuses.includes(row.status) ? row._count : 0)));
  const finished = countOf("scored", "errored", "cancelled");
  return { played: finished + countOf("waiting"), finished, steps: stepsDone, isPrepared: preparedAt !== null };
}
