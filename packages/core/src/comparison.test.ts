import fc from "fast-check";
import { expect, test } from "vitest";
import { comparisonWarnings, rewardChange, reweigh, settingsDiff } from "./comparison.ts";
import { total } from "./reward.ts";
import { RunConfig } from "./run-config.ts";

const part = fc.double({ min: -1, max: 1, noNaN: true });
const terms = fc.record({ validation: part, quality: part, speed: part, penalty: part });

test("the rounded terms of a change add up to it, and each is within a unit of its own", () => {
  const property = fc.property(terms, terms, (from, to) => {
    const moved = rewardChange(from, to);
    expect(total(moved.terms)).toBeCloseTo(moved.change, 12);
    expect(Number(total(from).toFixed(3)) + moved.change).toBeCloseTo(Number(total(to).toFixed(3)), 12);
    expect(Math.abs(moved.terms.speed - (to.speed - from.speed))).toBeLessThan(0.001001);
  });
  fc.assert(property, { seed: 1 });
});

test("other weights can turn a group's winner into its loser, or tie them", () => {
  const group = [
    { validation: 1, quality: 0, speed: 0, penalty: 0, advantage: -0.2 },
    { validation: 0.5, quality: 1, speed: 0, penalty: 0, advantage: 0.2 },
  ];
  const under = (validationWeight: number, qualityWeight: number) =>
    reweigh(group, { validationWeight, qualityWeight, speedWeight: 0 });
  expect(under(1, 0)).toMatchObject([
    { newAdvantage: 0.25, changesSign: true },
    { newReward: 0.5, changesSign: true },
  ]);
  expect(under(1, 0.5)).toMatchObject(Array(2).fill({ newAdvantage: 0, changesSign: true }));
  expect(under(0, 1)).toMatchObject(Array(2).fill({ changesSign: false }));
});

test("settings are diffed by path, and names are not settings", () => {
  const configs = [{ name: "a" }, { name: "b", tasks: ["x", "y"], agent: { loraRank: 4 } }].map((each) =>
    RunConfig.parse(each),
  );
  expect(settingsDiff(configs)).toEqual([
    { path: "tasks", values: ["", "x, y"] },
    { path: "agent.loraRank", values: ["8", "4"] },
  ]);
});

test("a comparison warns of a changed eval, and not of a side with no episodes", () => {
  const config = RunConfig.parse({});
  const warnings = (...all: Record<string, string>[]) =>
    comparisonWarnings(all.map((taskVersions) => ({ config, taskVersions })));
  expect(warnings({ a: "1" }, {}, { a: "1" })).toEqual([]);
  expect(warnings({ a: "1", b: "1" }, { a: "2", b: "1" })).toEqual([expect.stringMatching(/eval changed.* for a\.$/)]);
});
