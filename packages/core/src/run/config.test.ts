import { expect, test } from "vitest";
import { parseInput } from "../errors.ts";
import { configWarnings, DEFAULT_RUN_CONFIG, forkOf, RunConfig } from "./config.ts";

const parse = (input: object) => parseInput(RunConfig, input, "run.toml");

test("a stored config opens as it was", () => {
  const config = parse({ steps: 3, agent: { loraRank: 4 }, episode: { instructions: "a\0b \ud835" } });
  expect(parse(JSON.parse(JSON.stringify(config)))).toEqual(config);
});

test.each([
  [{ step: 3 }, "unknown key step"],
  [{ agent: { topP: 0.9 } }, "unknown key agent.topP"],
  [{ agent: { temperature: 0 } }, "agent.temperature"],
  [{ groupSize: 1 }, "groupSize: must be at least 2"],
  [{ mode: "train", learner: "grpo", agent: { model: "openai:gpt" } }, "mode: this agent has no weights to train"],
  [{ agent: { model: "openai:" } }, "agent.model: name a model"],
  [{ agent: { model: "openai:gpt", apiKey: "secret" } }, "unknown key agent.apiKey"],
  [
    { agent: { model: "openai:gpt", baseUrl: "https://me:secret@example.com" } },
    "agent.baseUrl: must hold no password",
  ],
  [{ mode: "tune", tasks: ["a"], groupSize: 2 }, "groupsPerStep: tune plays one episode at a time"],
  [{ tune: { budgetUsd: 1 } }, "tune.budgetUsd: this is only for mode tune"],
  [{ name: "a\0b" }, "name: Control characters"],
  [{ episode: { tools: ["read_file"] } }, "episode.tools: The agent needs submit_job"],
  [{ episode: { template: { "../x": "" } } }, "episode.template.../x: A path is relative"],
  [{ episode: { maxFiles: 1 } }, "episode.template: A workspace holds at most 1 files"],
])("%j is refused by name", (input, error) => {
  expect(() => parse(input)).toThrow(`run.toml: ${error}`);
});

test("only the nano agent is said to ignore new instructions", () => {
  const episode = { instructions: "Be brief." };
  expect(configWarnings(DEFAULT_RUN_CONFIG)).toEqual([]);
  expect(configWarnings(parse({ episode }))).toEqual([expect.stringContaining("cannot follow new instructions")]);
  expect(configWarnings(parse({ episode, agent: { model: "Qwen/Qwen3-0.6B" } }))).toEqual([]);
});

test("a fork's name is valid however long its parent's is", () => {
  expect(parse(forkOf(`x${"🚂".repeat(99)}`, DEFAULT_RUN_CONFIG)).name).toMatch(/^Fork of x(🚂)+$/u);
});

test("a preset and the kind of agent fill in what is left out, and override nothing", () => {
  expect(parse({ preset: "local", agent: { loraRank: 4 } })).toMatchObject({
    mode: "train",
    taskSize: "full",
    agent: { model: "Qwen/Qwen3-1.7B", loraRank: 4, targetModules: ["all-linear"] },
  });
  expect(parse({ agent: { model: "anthropic:claude" }, episode: { maxTurns: 3 } })).toMatchObject({
    mode: "evaluate",
    taskSize: "nano",
    episode: { maxTurns: 3, maxTurnTokens: 16_384 },
  });
});
