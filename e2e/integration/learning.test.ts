import { expect } from "vitest";
import { realTest } from "../support/app.ts";
import { LEARNING_RUN } from "../support/learning-run.ts";
import { trendOf } from "../support/trend.ts";

realTest("a short seeded run teaches the agent to write better jobs", async ({ app }) => {
  app.startWorker();
  const { runId } = await app.api.runs.launch({ config: { ...LEARNING_RUN, heldOutFamilies: [] } });
  // One step at a time, as the whole run takes longer than one wait may.
  for (let step = 1; step <= LEARNING_RUN.steps; step++)
    await expect.poll(() => app.db.run.count({ where: { status: "running", stepsDone: { lt: step } } })).toBe(0);
  const { steps } = await app.runEnds({ runId });
  expect(trendOf(steps, "reward").gain).toBeGreaterThan(0.3);
  expect(trendOf(steps, "validation").gain).toBeGreaterThan(0.1);
  expect(trendOf(steps, "quality").gain).toBeGreaterThan(0.1);
});
