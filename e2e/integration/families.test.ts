import { checkTask } from "@trainwright/harness";
import { FAMILIES, type TaskDefinition } from "@trainwright/tasks";
import { expect, test } from "vitest";
import starter from "../../packages/tasks/src/starter-family.ts";
import { sandbox } from "../support/sandbox.ts";

test.each([...FAMILIES, starter].flatMap(({ tasks }): TaskDefinition[] => tasks))(
  "$name: the solver answers every item within the turn limit, and the reference job pays it",
  async (definition) => {
    expect(await checkTask(sandbox, "family", definition)).toEqual([]);
  },
);

const good = starter.tasks[0] as TaskDefinition;

test.each<[string, Partial<TaskDefinition>]>([
  ['the solver says "coin", not', { solve: () => "coin" }],
  ["needs 4 turns, and the limit is 3", { limits: { maxTurns: 3 } }],
  ["made a bad call", { tools: [] }],
  ["two items for one seed", { draw: (random) => ({ ...good.draw(random), prompt: crypto.randomUUID() }) }],
  ["The reference job is invalid", { environment: "def" }],
  ["pays no more for the solver's", { environment: good.environment.replace("==", "!=") }],
])("a broken task is told: %s", async (error, change) => {
  expect(await checkTask(sandbox, "family", { ...good, ...change })).toEqual([expect.stringContaining(error)]);
});
