import { expect, test } from "vitest";
import { stratifiedMean } from "./statistics.ts";

test("one stratum gives Student's interval", () => {
  expect(stratifiedMean([{ count: 4, mean: 0.5, variance: 0.04 }])).toEqual({
    mean: 0.5,
    margin: expect.closeTo(0.3182, 6),
  });
});

test("strata count the same, whatever their sizes", () => {
  const strata = [
    { count: 100, mean: 1, variance: 0.09 },
    { count: 25, mean: 0, variance: 0.04 },
  ];
  expect(stratifiedMean(strata)).toEqual({ mean: 0.5, margin: expect.closeTo(1.98 * 0.025, 6) });
});

test("a single value has no interval, rather than a perfect one", () => {
  expect(stratifiedMean([{ count: 1, mean: 0.5, variance: null }]).margin).toBeNull();
});
