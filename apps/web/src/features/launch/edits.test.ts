import { differencesOf, flatSettings, RunConfig } from "@trainwright/core";
import { expect, test } from "vitest";
import { applyEdits, editsFor } from "./edits.ts";
import { imitateSettings } from "./settings/imitate.ts";
import { runSections } from "./settings/run.ts";
import { TUNE_SECTIONS } from "./settings/tune.ts";

const SECTIONS = runSections([], false);
const API_AGENT = {
  model: "openai:m",
  baseUrl: "http://127.0.0.1/v1",
  inputPriceUsdPerMillion: 1,
  outputPriceUsdPerMillion: 2,
};

test("every setting has a field", () => {
  const config = RunConfig.parse({ name: "x", mode: "tune", tasks: ["x"], agent: API_AGENT, tune: { budgetUsd: 1 } });
  const paths = [SECTIONS, TUNE_SECTIONS, { imitate: imitateSettings("") }]
    .flatMap((sections) => Object.values(sections).flat())
    .map(({ path }) => path)
    // Ticked in a table of runs.
    .concat("imitate.runs");
  expect(
    Object.keys(flatSettings(config)).filter((key) => !paths.some((path) => `${key}.`.startsWith(`${path}.`))),
  ).toEqual([]);
});

test.each([
  [{}, []],
  [{ mode: "evaluate", learningRate: 0.5, agent: { loraRank: 4 } }, ["mode", "learningRate", "agent.loraRank"]],
  [{ preset: "local", groupSize: 8 }, ["preset", "groupSize"]],
  [
    { agent: API_AGENT, steps: 20 },
    ["steps", "agent.model", "agent.baseUrl", "agent.inputPriceUsdPerMillion", "agent.outputPriceUsdPerMillion"],
  ],
  [{ suite: "hard", playbook: { start: "Mine" } }, ["suite", "playbook.start"]],
  [{ preset: "playbook", agent: { model: "mcp:me" } }, ["preset", "heldOutFamilies", "tasks", "agent.model"]],
  [{ heldOutFamilies: [], episode: { template: { "a/b.md": "x\0" } } }, ["heldOutFamilies", "episode.template"]],
])("%j comes back from the fewest edits", (input, paths) => {
  const config = RunConfig.parse(input);
  const edits = editsFor({}, SECTIONS, config);
  expect([Object.keys(edits), applyEdits({}, SECTIONS, edits).config]).toEqual([paths, config]);
});

test("a setting three tables deep, and one that is JSON, reach their places", () => {
  const edits = {
    "nodes.provider": "slurm",
    "nodes.slurm.partition": "gpu",
    "agent.model": "openai:m",
    "agent.extraBody": '{"top_k": 5}',
  };
  expect(applyEdits({}, SECTIONS, edits).draft).toMatchObject({
    nodes: { slurm: { partition: "gpu" } },
    agent: { extraBody: { top_k: 5 } },
  });
  expect(applyEdits({}, SECTIONS, { ...edits, "agent.extraBody": "{" }).problems).toEqual(["Extra request fields"]);
});

test("a suite replaces what a fork's parent had set, and keeps its agent", () => {
  const parent = RunConfig.parse({ agent: { loraRank: 4 }, reward: { speedWeight: 0 }, steps: 7 });
  const { config } = applyEdits(parent, runSections([], true), { suite: "quick" });
  expect([config?.agent.loraRank, config && differencesOf(config)]).toEqual([4, []]);
});
