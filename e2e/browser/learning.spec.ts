import { expect } from "@playwright/test";
import { trendOf } from "../support/trend.ts";
import { test } from "./fixtures.ts";

test("a short seeded run teaches the agent to write better jobs", async ({ api, trained }) => {
  const { steps } = await api.runs.get(trained);
  expect(trendOf(steps, "reward").gain).toBeGreaterThan(0.3);
  expect(trendOf(steps, "validation").gain).toBeGreaterThan(0.1);
  expect(trendOf(steps, "quality").gain).toBeGreaterThan(0.1);
});
