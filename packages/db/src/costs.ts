/** Where a run's money went. A sum is null if any of its rows has no price, as a partial one would look whole. */
import { COST_KINDS } from "@trainwright/core";
import type { Tx } from "./client.ts";
import { Prisma } from "./generated/client.ts";

const TOTAL = Prisma.sql`CASE WHEN coalesce(every("costUsd" IS NOT NULL), true) THEN coalesce(sum("costUsd"), 0) END`;

export interface KindCost {
  kind: keyof typeof COST_KINDS;
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  seconds: number;
  costUsd: number | null;
}

export async function costsByKind(db: Tx, runId: string): Promise<KindCost[]> {
  const rows = await db.$queryRaw<KindCost[]>`
    SELECT CASE WHEN kind = 'node' THEN coalesce(phase::text, 'busy') ELSE kind::text END AS kind,
      coalesce(sum("inputTokens"), 0)::float8 AS "inputTokens", coalesce(sum("cachedTokens"), 0)::float8 AS "cachedTokens",
      coalesce(sum("outputTokens"), 0)::float8 AS "outputTokens", coalesce(sum(seconds), 0) AS seconds, ${TOTAL} AS "costUsd"
    FROM "LedgerEntry" WHERE "runId" = ${runId} GROUP BY 1`;
  return Object.keys(COST_KINDS).flatMap((kind) => rows.filter((row) => row.kind === kind));
}

export async function viewCosts(db: Tx, runId: string) {
  // A job is charged to the episode that first submitted it.
  const steps = await db.$queryRaw<{ step: number | null; kind: "llm" | "update" | "node"; costUsd: number | null }[]>`
    SELECT coalesce(l.step, g.step) AS step, l.kind::text, ${TOTAL} AS "costUsd"
    FROM "LedgerEntry" l
      LEFT JOIN "Episode" submitter ON submitter."jobId" = l."jobId" AND NOT submitter."sharesJob"
      LEFT JOIN "Episode" player ON player.id = l."episodeId"
      LEFT JOIN "Group" g ON g.id = coalesce(player."groupId", submitter."groupId")
    WHERE l."runId" = ${runId} GROUP BY 1, 2 ORDER BY 1, 2`;
  const [saved] = await db.$queryRaw<[{ episodes: number; seconds: number; costUsd: number | null }]>`
    SELECT count(DISTINCT e.id)::int AS episodes, coalesce(sum(l.seconds), 0) AS seconds, ${TOTAL} AS "costUsd"
    FROM "Episode" e JOIN "LedgerEntry" l ON l."jobId" = e."jobId" WHERE e."runId" = ${runId} AND e."sharesJob"`;
  return { kinds: await costsByKind(db, runId), steps, saved };
}

export async function jobCost(db: Tx, jobId: string): Promise<{ seconds: number; costUsd: number | null }> {
  const [cost] = await db.$queryRaw<[{ seconds: number; costUsd: number | null }]>`
    SELECT coalesce(sum(seconds), 0) AS seconds, ${TOTAL} AS "costUsd" FROM "LedgerEntry" WHERE "jobId" = ${jobId}`;
  return cost;
}

export async function episodeCost(db: Tx, episode: { id: string; jobId: string | null; sharesJob: boolean }) {
  const [turns] = await db.$queryRaw<[{ costUsd: number | null }]>`
    SELECT ${TOTAL} AS "costUsd" FROM "LedgerEntry" WHERE "episodeId" = ${episode.id}`;
  const job = episode.jobId && !episode.sharesJob ? (await jobCost(db, episode.jobId)).costUsd : 0;
  return { turnsUsd: turns.costUsd, jobUsd: job };
}
