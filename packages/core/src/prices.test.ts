import { expect, test } from "vitest";
import { formatCost, timeCostUsd, tokenCostUsd } from "./prices.ts";

test("costs follow their units", () => {
  expect([timeCostUsd(2, 1800), tokenCostUsd(4, 250_000)]).toEqual([1, 1]);
});

test("only what is free is shown as $0", () => {
  const costs = [timeCostUsd(null, 10), tokenCostUsd(null, 10), 0.001, 0];
  expect(costs.map(formatCost)).toEqual(["unknown", "unknown", "<$0.01", "$0.00"]);
});
