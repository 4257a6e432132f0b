import type { Tx } from "./client.ts";
import type { Prisma } from "./generated/client.ts";

export async function recordCost(db: Tx, entry: Prisma.LedgerEntryCreateManyInput): Promise<void> {
  await db.ledgerEntry.createMany({ data: entry });
}

/** Returns each run's cost: null if any of its rows has no price, since a partial sum would look like the total. */
export async function runCosts(db: Tx, runIds: string[]): Promise<(runId: string) => number | null> {
  const totals = await db.ledgerEntry.groupBy({
    by: "runId",
    where: { runId: { in: runIds } },
    _sum: { costUsd: true },
    _count: { _all: true, costUsd: true },
  });
  return (runId) => {
    const total = totals.find((each) => each.runId === runId);
    if (!total) return 0;
    return total._count.costUsd === total._count._all ? total._sum.costUsd : null;
  };
}
