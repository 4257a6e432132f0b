import fc from "fast-check";
import { expect, test } from "vitest";
import { RunConfig } from "../run/config.ts";
import { comparisonWarnings, rewardChange, settingsDiff } from "./comparison.ts";
import { total } from "./reward.ts";

const part = fc.double({ min: -1, max: 1, noNaN: true });
const terms = fc.record({ validation: part, quality: part, speed: part, penalty: part, verbosity: part });

test("the rounded terms of a change add up to it, and each is within a unit of its own", () => {
  const property = fc.property(terms, terms, (from, to) => {
    const moved = rewardChange(from, to);
    expect(total(moved.terms)).toBeCloseTo(moved.change, 12);
    expect(Number(total(from).toFixed(3)) + moved.change).toBeCloseTo(Number(total(to).toFixed(3)), 12);
    expect(Math.abs(moved.terms.speed - (to.speed - from.speed))).toBeLessThan(0.001001);
  });
  fc.assert(property, { seed: 1 });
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

test("a comparison warns of other instances, and of scores that a playbook was written from", () => {
  const warnings = (...all: object[]) =>
    comparisonWarnings(
      all.map((each) => ({ config: RunConfig.parse({ agent: { model: "mcp:me" }, ...each }), taskVersions: {} })),
    );
  expect(warnings({ suite: "hard" }, { suite: "hard", seed: 1 })).toEqual([]);
  expect(warnings({ suite: "hard" }, { preset: "playbook" })).toContainEqual(
    expect.stringContaining("instances differ"),
  );
  expect(warnings({ preset: "playbook", tasks: ["mine"] })).toEqual([expect.stringContaining("selection items")]);
});
