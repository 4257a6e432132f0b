import { createHash } from "node:crypto";
import { toolSchemas } from "@trainwright/core";
import { expect, test } from "vitest";
import { findTask, TASKS, tasksOfRun } from "./catalog.ts";

test("a family's name means its first task", () => {
  expect(findTask("multi-hop").name).toBe("multi-hop-2");
  expect(() => findTask("multihop")).toThrow(/no task or family "multihop".*multi-hop-3/);
});

test("a run trains on its families' tasks, or on those that it names", () => {
  const names = (families: string[], tasks: string[]) => tasksOfRun({ families, tasks }).map(({ name }) => name);
  expect(names(["multi-hop", "multi-hop"], [])).toEqual(["multi-hop-2", "multi-hop-3", "multi-hop-mixed"]);
  expect(names(["multi-hop"], ["multi-hop-3"])).toEqual(["multi-hop-3"]);
  expect(() => names(["chess"], [])).toThrow('families: there is no family "chess"');
  expect(() => names(["multi-hop"], ["chess"])).toThrow('tasks: "chess" is not in');
});

test("an eval changes only with its version, as stored baselines are keyed by that", () => {
  const digests = TASKS.map(({ name, evalVersion, hiddenItems, systemPrompt, tools, thinking, limits }) => {
    const exam = [hiddenItems(), systemPrompt, toolSchemas(tools), thinking, limits.maxTurns, limits.maxTokens];
    return `${name} v${evalVersion} ${createHash("sha256").update(JSON.stringify(exam)).digest("hex").slice(0, 12)}`;
  });
  expect(digests).toMatchInlineSnapshot(`
    [
      "multi-hop-2 v1 2abf69d76ecd",
      "multi-hop-3 v1 d50e38556d3e",
      "multi-hop-mixed v1 5ea0e1dc998d",
    ]
  `);
});
