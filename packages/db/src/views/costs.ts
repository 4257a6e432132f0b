/** Where a run's money went. A sum is null if any of its rows has no price, as a partial one would look whole. */
import { COST_KINDS, sum } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { Prisma } from "../generated/client.ts";
import { ledgerOf } from "../store/ledger.ts";

export function costWhere(condition: string): Prisma.Sql {
  const only = `FILTER (WHERE ${condition})`;
  return Prisma.raw(
    `CASE WHEN coalesce(every("costUsd" IS NOT NULL) ${only}, true) THEN coalesce(sum("costUsd") ${only}, 0) END`,
  );
}

const TOTAL = costWhere("true");

export interface KindCost {
  kind: keyof typeof COST_KINDS;
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  seconds: number;
  costUsd: number | null;
}

type Row = KindCost & { step: number | null };

function totalOf(rows: Row[]): Omit<KindCost, "kind"> {
  const of = (key: Exclude<keyof KindCost, "kind">) => sum(rows.map((row) => Number(row[key])));
  const costUsd = rows.some((row) => row.costUsd === null) ? null : of("costUsd");
  return {
    inputTokens: of("inputTokens"),
    cachedTokens: of("cachedTokens"),
    outputTokens: of("outputTokens"),
    seconds: of("seconds"),
    costUsd,
  };
}

export async function viewCosts(db: Tx, runId: string) {
  const rows = await db.$queryRaw<Row[]>`
    SELECT CASE WHEN kind = 'node' THEN phase::text ELSE kind::text END AS kind, step,
      coalesce(sum("inputTokens"), 0)::float8 AS "inputTokens", coalesce(sum("cachedTokens"), 0)::float8 AS "cachedTokens",
      coalesce(sum("outputTokens"), 0)::float8 AS "outputTokens", coalesce(sum(seconds), 0) AS seconds, ${TOTAL} AS "costUsd"
    FROM ${ledgerOf([runId])} GROUP BY ledger.kind, phase, step`;
  const [saved] = await db.$queryRaw<[{ episodes: number; seconds: number; costUsd: number | null }]>`
    SELECT count(DISTINCT e.id)::int AS episodes, coalesce(sum(l.seconds), 0) AS seconds, ${TOTAL} AS "costUsd"
    FROM "Episode" e JOIN "LedgerEntry" l ON l."jobId" = e."jobId" WHERE e."runId" = ${runId} AND e."sharesJob"`;
  const kinds = (Object.keys(COST_KINDS) as KindCost["kind"][]).flatMap((kind) => {
    const own = rows.filter((row) => row.kind === kind);
    return own.length > 0 ? [{ kind, ...totalOf(own) }] : [];
  });
  const secondsOf = (...phases: string[]) => sum(kinds.map((row) => (phases.includes(row.kind) ? row.seconds : 0)));
  const unused = secondsOf("boot", "idle");
  return {
    kinds,
    /** Of its pods' time, the share that was booting or idle. Null on your own nodes, which charge only for busy time. */
    idleShare: unused > 0 ? unused / (unused + secondsOf("busy")) : null,
    steps: rows.filter(({ step }) => step !== null).map(({ step, kind, costUsd }) => ({ step, kind, costUsd })),
    saved,
  };
}

export async function runCosts(db: Tx, runIds: string[]): Promise<(runId: string) => number | null> {
  const totals = await db.$queryRaw<{ runId: string; costUsd: number | null }[]>`
    SELECT "runId", ${TOTAL} AS "costUsd" FROM ${ledgerOf(runIds)} GROUP BY "runId"`;
  return (runId) => (totals.find((each) => each.runId === runId) ?? { costUsd: 0 }).costUsd;
}

export async function jobCost(db: Tx, jobId: string): Promise<{ seconds: number; costUsd: number | null }> {
  const [cost] = await db.$queryRaw<[{ seconds: number; costUsd: number | null }]>`
    SELECT coalesce(sum(seconds), 0) AS seconds, ${TOTAL} AS "costUsd" FROM "LedgerEntry" WHERE "jobId" = ${jobId}`;
  return cost;
}

export async function episodeCost(db: Tx, episode: { id: string; jobId: string | null; sharesJob: boolean }) {
  const [turns] = await db.$queryRaw<[{ costUsd: number | null }]>`
    SELECT ${TOTAL} AS "costUsd" FROM "LedgerEntry" WHERE "episodeId" = ${episode.id}`;
  const [jobs] = await db.$queryRaw<[{ costUsd: number | null }]>`
    SELECT ${TOTAL} AS "costUsd" FROM "LedgerEntry" WHERE "jobId" IN (
      SELECT "jobId" FROM "Pilot" WHERE "episodeId" = ${episode.id} UNION SELECT ${episode.sharesJob ? null : episode.jobId})`;
  return { turnsUsd: turns.costUsd, jobUsd: jobs.costUsd };
}
