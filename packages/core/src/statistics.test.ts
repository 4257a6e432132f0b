import { expect, test } from "vitest";
import { Random } from "./random.ts";
import { mean, pairedInterval, smooth, stratifiedMean } from "./statistics.ts";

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

test("smoothing starts at the first value, and leaves gaps where there is no number", () => {
  expect(smooth([1, null, Number.NaN, 4, Number.POSITIVE_INFINITY], 0.5)).toEqual([1, null, null, 3, null]);
  expect(smooth([1, 4], 0)).toEqual([1, 4]);
});

test("a paired interval covers the true change 95 times in 100, and is not empty when nothing changed", () => {
  const random = new Random("paired");
  const covers = Array.from({ length: 2000 }, () => {
    const items = Array.from({ length: 100 }, () => random.integer(0, 99));
    const { low, high } = pairedInterval(
      100,
      items.filter((each) => each < 15).length,
      items.filter((each) => each >= 95).length,
    );
    return Number(low <= 0.1 && 0.1 <= high);
  });
  expect(mean(covers)).toBeCloseTo(0.955, 1.5);
  expect(pairedInterval(100, 0, 0).high).toBeGreaterThan(0.02);
});
