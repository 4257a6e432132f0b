/** Tasks from the real reasoning-gym, which this installs. */
import { suiteOf } from "@trainwright/core";
import { drawFromReasoningGym } from "@trainwright/services";
import { drawSuiteTasks, findTask, tryJunk } from "@trainwright/tasks";
import { expect } from "vitest";
import { realTest as test } from "../support/app.ts";

test("a dataset becomes a task with its own scorer or one of ours, or is refused with the cause", async ({ app }) => {
  app.startWorker();
  await app.workerAnswers();
  const add = (generator: string, options = {}) =>
    app.api.tasks.addGenerator({ name: "t", generator, options, isPreview: true });
  const sums = await add("chain_sum", { max_terms: 2, min_digits: 2 });
  expect(sums).toMatchObject({ scorer: { kind: "environment" }, hidden: 200 });
  expect(sums.warnings.join()).not.toContain("scores 0.00");
  for (const { input, answer } of sums.sample) {
    const [, left, sign, right] = input.match(/(\d+) ([+-]) (\d+) =$/) ?? [];
    expect(Number(left) + Number(`${sign}${right}`)).toBe(Number(answer));
  }
  expect((await add("chain_sum", { max_terms: 2, min_digits: 2 })).sample).toEqual(sums.sample);
  expect(await add("syllogism")).toMatchObject({
    warnings: expect.arrayContaining([expect.stringContaining("commonest answer")]),
  });
  await expect(add("chainsum")).rejects.toThrow("It has chain_sum");
  await expect(add("chain_sum", { terms: 2 })).rejects.toThrow("min_terms=2");
  await expect(add("chain_sum", { min_terms: 0 })).rejects.toThrow("min_terms must be positive");
  await expect(add("graph_color")).rejects.toThrow("gives no answers");
  expect(await add("countdown")).toMatchObject({ scorer: { kind: "environment" } });
});

test("the suite real's tasks are drawn, and pay for no junk", async ({ app }) => {
  const names = Object.keys(suiteOf({ suite: "real" })?.jobTokens ?? {});
  await drawSuiteTasks(app.db, names, drawFromReasoningGym);
  for (const name of names) {
    const task = await findTask(app.db, name);
    expect([task.hiddenItems().length, (await tryJunk(task)).warnings], name).toEqual([100, []]);
  }
  const sequences = (await findTask(app.db, "real.next-number")).hiddenItems();
  expect(sequences.filter(({ prompt, answer }) => prompt.split(", ").at(-2) === answer)).toEqual([]);
});
