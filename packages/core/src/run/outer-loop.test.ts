import { expect, test } from "vitest";
import { RunConfig } from "./config.ts";
import { learningRateAt } from "./outer-loop.ts";
import type { RunConfigInput } from "./settings.ts";
import { fromStoredConfig } from "./stored-config.ts";

const TINKER = { model: "tinker:model" };

test.each<[RunConfigInput, number[]]>([
  [{}, [1, 1, 1, 1]],
  [{ scheduler: "linear" }, [1, 0.75, 0.5, 0.25]],
  [{ scheduler: "cosine", warmupSteps: 1 }, [0.5, 1, 0.75, 0.25]],
  [{ scheduler: "linear", warmupSteps: 4 }, [0.2, 0.4, 0.6, 0.8]],
])("with %j, the rates are %j", (settings, rates) => {
  const config = RunConfig.parse({ steps: 4, learningRate: 1, ...settings });
  expect([1, 2, 3, 4].map((step) => learningRateAt(config, step))).toEqual(rates.map((rate) => expect.closeTo(rate)));
});

test.each<[RunConfigInput, string]>([
  [{ tasks: ["a", "b", "a"] }, "tasks: a is listed twice. To play it more often"],
  [{ families: ["a", "a"] }, "families: a is listed twice"],
  [{ taskWeights: ["a=1", "a = 2"] }, "taskWeights: a is listed twice"],
  [{ taskWeights: ["a=0"] }, "taskWeights.0: must be like"],
  [{ maxRatio: 0.5 }, "maxRatio: must be at least 1"],
  [{ agent: TINKER, klPenalty: 0.1 }, "klPenalty: this needs an agent on our own runtime"],
  [{ agent: TINKER, loss: "ppo", maxRatio: 4 }, "maxRatio: Tinker's ppo has no cap"],
  [{ agent: { model: "mcp:me" }, reward: { tokenPenalty: 1 } }, "reward.tokenPenalty: an MCP client's tokens"],
])("%j is refused", (config, reason) => {
  const issues = RunConfig.safeParse(config).error?.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
  expect(issues).toEqual([expect.stringContaining(reason)]);
});

test("a new run is clipped and capped where it can be, and a run that began without goes on so", () => {
  const configs = [
    RunConfig.parse({}),
    RunConfig.parse({ agent: TINKER, loss: "ppo" }),
    fromStoredConfig(JSON.stringify({ version: 3 })),
  ];
  expect(configs.map(({ maxGradNorm, maxRatio }) => [maxGradNorm > 0, maxRatio > 0])).toEqual([
    [true, true],
    [true, false],
    [false, false],
  ]);
});
