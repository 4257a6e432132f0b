import { checkJobConfig, differencesOf, listSuites, RunConfig } from "@trainwright/core";
import { expect, test } from "vitest";
import { withBuiltIn } from "../catalog.ts";
import { chooseTasks } from "../run-tasks.ts";
import { QUICK_TASKS } from "./quick/tasks.ts";

test.each(listSuites())(
  "$name has its tasks, and the same conditions for every kind of agent and preset",
  ({ name: suite, tasks }) => {
    for (const model of ["nano-agent", "openai:m", "mcp:client", "org/model"]) {
      const config = RunConfig.parse({ suite, preset: model === "org/model" ? "cloud" : "nano", agent: { model } });
      expect([chooseTasks(withBuiltIn([]), config).played.map(({ name }) => name), differencesOf(config)]).toEqual([
        tasks,
        [],
      ]);
    }
  },
);

test.each([1, 2])("version %i of real keeps the tasks that later versions lack", (suiteVersion) => {
  const { played } = chooseTasks(withBuiltIn([]), RunConfig.parse({ suite: "real", suiteVersion }));
  expect(played.map(({ name }) => name)).toEqual([
    "real.chain-sum",
    "real.number-sequence",
    "real.spell-backward",
    "multi-hop-small",
  ]);
});

test.each(QUICK_TASKS)(
  "$name's examples have the eval's answers, and its reference job is one that an agent may submit",
  (task) => {
    expect(task.devExamples().map(({ answer }) => answer)).toEqual(task.devItems().map(({ answer }) => answer));
    expect(checkJobConfig(task.referenceJob, task.limits, task.limits.allowSft ? ["sft", "grpo"] : ["grpo"]).ok).toBe(
      true,
    );
  },
);
