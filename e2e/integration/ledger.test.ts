import { commitmentsOf, sumFinalRows } from "@trainwright/db";
import { expect } from "vitest";
import { test } from "../support/app.ts";

test("adding up a run's final rows changes no cost, and leaves out those that may still change", async ({ app }) => {
  const { db, api } = app;
  const run = await app.launch();
  const turn = { ...run, kind: "llm", inputTokens: 2e9, cachedTokens: 3, outputTokens: 5, costUsd: 0.25 } as const;
  const busy = { ...run, kind: "node", phase: "busy", step: 1, seconds: 8, costUsd: 2 } as const;
  await db.ledgerEntry.createMany({ data: [{ ...turn, step: 1 }, { ...turn, step: 1 }, turn, busy] });
  const { id: entryId } = await db.ledgerEntry.create({ data: busy });
  await db.node.create({ data: { name: "metered", provider: "url", state: "ready", entryId } });
  const costs = async () => {
    const { steps, ...rest } = await api.runs.costs(run);
    const { spentUsd } = await commitmentsOf(db, run.runId);
    return { ...rest, steps: new Set(steps), spentUsd, costUsd: (await api.runs.get(run)).costUsd };
  };

  const before = await costs();
  await Promise.all([sumFinalRows(db, run.runId), sumFinalRows(db, run.runId)]);
  expect(await costs()).toEqual({ ...before, costUsd: 4.75 });
  expect([await db.ledgerSum.count(), await db.ledgerEntry.count({ where: { isSummed: false } })]).toEqual([2, 2]);

  await db.ledgerEntry.update({ where: { id: entryId }, data: { costUsd: 3 } });
  await db.ledgerEntry.createMany({ data: [1, null].map((costUsd) => ({ ...turn, step: 2, costUsd })) });
  await sumFinalRows(db, run.runId);
  expect(await costs(), "a budget still counts what is known").toMatchObject({ costUsd: null, spentUsd: 6.75 });
});
