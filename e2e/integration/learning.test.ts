import { expect } from "vitest";
import { realTest } from "../support/app.ts";
import { LEARNING_RUN } from "../support/learning-run.ts";
import { trendOf } from "../support/trend.ts";

/** It only ends a hang. On a slow and busy machine the run takes longer than other tests may. */
const timeout = 1_800_000;

realTest("a short seeded run teaches the agent to write better jobs", { timeout }, async ({ app }) => {
  app.startWorker();
  const { runId } = await app.api.runs.launch({ config: { ...LEARNING_RUN, heldOutFamilies: [] } });
  await expect.poll(() => app.db.run.count({ where: { status: "running" } }), { timeout, interval: 1000 }).toBe(0);
  const { steps } = await app.runEnds({ runId });
  expect(trendOf(steps, "reward").gain).toBeGreaterThan(0.3);
  expect(trendOf(steps, "validation").gain).toBeGreaterThan(0.1);
  expect(trendOf(steps, "quality").gain).toBeGreaterThan(0.1);
});
