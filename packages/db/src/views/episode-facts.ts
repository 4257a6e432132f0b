/** What an export adds to each episode: what it used, what it cost and when it ran, with its step's update. */
import { idleReward } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import { baselinesOfRun, bestScoreOf } from "../store/baselines.ts";
import type { StoredRun } from "../store/runs.ts";
import { costWhere, viewCosts } from "./costs.ts";
import { findJobs } from "./scored-jobs.ts";

type Count = number | null;

interface Used
  extends Record<`${"input" | "cached" | "output"}Tokens` | `${"turns" | "node"}CostUsd` | "costUsd", Count> {
  id: string;
  hasSignal: boolean | null;
  nodeSeconds: number;
  startedAt: Date | null;
  endedAt: Date | null;
}

/** A job is charged to the episode that first submitted it, and a pilot to the one that ran it. */
function usedByEpisodes(db: Tx, runId: string): Promise<Used[]> {
  return db.$queryRaw`
    SELECT e.id, g."hasSignal", ledger.*, times.*
    FROM "Episode" e JOIN "Group" g ON g.id = e."groupId",
    LATERAL (
      SELECT (sum("inputTokens") FILTER (WHERE kind = 'llm'))::float8 AS "inputTokens",
        (sum("cachedTokens") FILTER (WHERE kind = 'llm'))::float8 AS "cachedTokens",
        (sum("outputTokens") FILTER (WHERE kind = 'llm'))::float8 AS "outputTokens",
        coalesce(sum(seconds), 0) AS "nodeSeconds", ${costWhere("kind = 'llm'")} AS "turnsCostUsd",
        ${costWhere("kind = 'node'")} AS "nodeCostUsd", ${costWhere("true")} AS "costUsd"
      FROM "LedgerEntry" WHERE "episodeId" = e.id OR "jobId" = ANY(ARRAY(
        SELECT "jobId" FROM "Pilot" WHERE "episodeId" = e.id UNION SELECT e."jobId" WHERE NOT e."sharesJob"))) ledger,
    LATERAL (
      SELECT min("createdAt") AS "startedAt", max("createdAt") FILTER (WHERE e.ending IS NOT NULL) AS "endedAt"
      FROM "EpisodeEvent" WHERE "episodeId" = e.id) times
    WHERE e."runId" = ${runId}`;
}

/** By its number. A step that has not ended has none of these. */
export async function factsOfSteps(db: Tx, runId: string) {
  const [steps, costs] = [await db.step.findMany({ where: { runId } }), (await viewCosts(db, runId)).steps];
  return (number: number | null) => {
    const step = steps.find((each) => each.number === number);
    const update = step && COLUMNS.step.metrics.decode(step.metrics);
    const billed = costs.find((each) => each.step === number && each.kind === "update") ?? { costUsd: 0 };
    return {
      stepEndedAt: step?.trainedAt ?? null,
      updateTokens: update?.tokens ?? null,
      updateLoss: update?.loss ?? null,
      updateKl: update?.kl ?? null,
      updateReferenceKl: update?.referenceKl ?? null,
      updateEntropy: update?.entropy ?? null,
      updateGradNorm: update?.gradNorm ?? null,
      updateCappedShare: update?.cappedShare ?? null,
      updateLearningRate: update?.learningRate ?? null,
      updateCostUsd: step?.trainedAt ? billed.costUsd : null,
    };
  };
}

export async function factsOfEpisodes(db: Tx, { id: runId, config }: StoredRun) {
  const used = new Map((await usedByEpisodes(db, runId)).map(({ id, ...row }) => [id, row]));
  const jobs = new Map((await findJobs(db, { runId, episodes: { some: {} } })).map((job) => [job.id, job]));
  const [baselines, ofStep] = [await baselinesOfRun(db, runId), await factsOfSteps(db, runId)];
  return (episode: { episodeId: string; jobId: string | null; task: string; step: number | null }) => {
    const [job, baseline] = [jobs.get(String(episode.jobId)), bestScoreOf(baselines.get(episode.task))];
    return {
      ...{ pre: job?.pre ?? null, bestPre: job?.bestPre ?? baseline, idleReward: idleReward(baseline, config.reward) },
      ...(used.get(episode.episodeId) as Omit<Used, "id">),
      ...{ trainSeconds: job?.trainSeconds ?? null, jobTokens: job?.tokens ?? null, device: job?.device ?? null },
      jobEndedAt: job?.finishedAt ?? null,
      ...ofStep(episode.step),
    };
  };
}
