import { expect } from "vitest";
import { test } from "../support/app.ts";
import { trendOf } from "../support/trend.ts";

test("a short seeded run teaches the agent to write better jobs", async ({ app }) => {
  app.startWorker();
  const run = await app.launch({ seed: 1, steps: 10, groupsPerStep: 2, groupSize: 8, maxStepsOffPolicy: 0 });
  const { steps } = await app.runEnds(run);
  expect(trendOf(steps, "reward").gain).toBeGreaterThan(0.3);
  expect(trendOf(steps, "validation").gain).toBeGreaterThan(0.1);
  expect(trendOf(steps, "quality").gain).toBeGreaterThan(0.1);
});
