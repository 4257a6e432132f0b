import { expect, test } from "vitest";
import { groupAdvantages } from "./advantages.ts";

test("an advantage is the reward minus the mean, with no division by the spread", () => {
  expect(groupAdvantages([0, 0, 0, 8])).toEqual({ advantages: [-2, -2, -2, 6], hasSignal: true });
});

test.each([2, 3, 6, 7, 8, 64])("%i rewards of 0.7 give exactly 0, and no signal", (size) => {
  expect(groupAdvantages(Array(size).fill(0.7))).toEqual({ advantages: Array(size).fill(0), hasSignal: false });
});

test("an errored episode stays out of the mean, so it cannot outrank negative rewards", () => {
  expect(groupAdvantages([-1, null, -3])).toEqual({ advantages: [1, null, -1], hasSignal: true });
});

test("one reward among errors is no signal", () => {
  expect(groupAdvantages([null, 0.5])).toEqual({ advantages: [null, 0], hasSignal: false });
  expect(groupAdvantages([null, null])).toEqual({ advantages: [null, null], hasSignal: false });
});

test("normalized, advantages are in deviations, and rewards that differ by rounding stay near 0", () => {
  const { advantages } = groupAdvantages([0, 0, null, 0, 8], true);
  expect(advantages).toEqual([-0.5, -0.5, null, -0.5, 1.5].map((each) => each && expect.closeTo(each, 3)));
  expect(groupAdvantages([0.1 + 0.2, 0.3], true).advantages).toEqual(Array(2).fill(expect.closeTo(0, 9)));
});
