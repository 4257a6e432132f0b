import { Random } from "@trainwright/core";
import { expect, test } from "vitest";
import { multiHop } from "./family.ts";
import { drawQuestion } from "./world.ts";

test.each(multiHop.tasks)("every hidden item of $name is solved by its lookups, and by no fewer", (task) => {
  const items = task.hiddenItems();
  expect(items).toHaveLength(100);
  for (const { prompt, answer, callTool } of items) {
    const [start = "", ...relations] = prompt.slice("Who is ".length, -1).split("'s ");
    const path = [start];
    for (const relation of relations) path.push(callTool("lookup", { person: path.at(-1), relation }));
    expect(path.indexOf(answer)).toBe(relations.length);
  }
});

test("one question has different answers in different worlds", () => {
  const items = Array.from({ length: 2000 }, (_, seed) => drawQuestion(new Random(seed), 2).item);
  const answers = items.filter(({ prompt }) => prompt === items[0]?.prompt).map(({ answer }) => answer);
  expect(new Set(answers).size).toBeGreaterThan(1);
});

test("a lookup of something that is not in the world says so", () => {
  const { item } = drawQuestion(new Random(0), 2);
  expect(item.callTool("lookup", { person: "constructor", relation: "name" })).toBe("unknown");
});
