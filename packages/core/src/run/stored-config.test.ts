import { expect, test } from "vitest";
import { BRIEF_TEXTS } from "../episode/briefs.ts";
import { RunConfig } from "./config.ts";
import { fromStoredConfig, storedListPrices, toStoredConfig } from "./stored-config.ts";

const [NANO] = BRIEF_TEXTS.nano;
const [STANDARD] = BRIEF_TEXTS.standard;
const local = RunConfig.parse({ preset: "local" });

test("a stored config comes back as it was, whatever its preset says now", () => {
  const config = { ...local, jobMethods: [], learningRate: 0.5 };
  expect(fromStoredConfig(toStoredConfig(config))).toEqual(config);
});

test("a new run has yet to get its list prices, and one from before there were any gets none", () => {
  expect([toStoredConfig(local), JSON.stringify({ version: 3, ...local })].map(storedListPrices)).toEqual([null, {}]);
});

test("a config with no version keeps the brief and the methods that it ran with", () => {
  const { jobMethods: _, imitate: __, ...old } = { ...local, episode: { ...local.episode, ...NANO } };
  const json = JSON.stringify(old, (key, value) =>
    ["brief", "briefVersion", "thinking"].includes(key) ? undefined : value,
  );
  expect(fromStoredConfig(json)).toEqual({
    ...local,
    maxGradNorm: 0,
    maxRatio: 0,
    jobMethods: [],
    episode: { ...old.episode, brief: "nano" },
  });
});

test.each([
  ["primeintellect/prime-rl:v0.8.1.dev67", local.nodes.image],
  ["primeintellect/prime-rl:v0.5.0", "primeintellect/prime-rl:v0.5.0"],
])("pods of a stored run with the image %s start %s", (image, started) => {
  const json = JSON.stringify({ ...local, version: 2, nodes: { ...local.nodes, image } });
  expect(fromStoredConfig(json).nodes.image).toBe(started);
});

test("a config from a newer release is refused by name", () => {
  expect(() => fromStoredConfig('{"version": 99}')).toThrow("newer Trainwright");
});

test("nano keeps its brief, real agents get the standard one, and unchanged texts follow the choice", () => {
  const episodeOf = (input: object) => RunConfig.parse(input).episode;
  expect(episodeOf({})).toMatchObject({ brief: "nano", briefVersion: 1, ...NANO });
  for (const model of ["some/model", "tinker:model", "openai:model"]) {
    expect(episodeOf({ agent: { model } })).toMatchObject({ brief: "standard", briefVersion: 1, ...STANDARD });
  }
  expect(episodeOf({ ...local, episode: { ...local.episode, brief: "nano" } })).toMatchObject({ ...NANO });
  expect(episodeOf({ preset: "local", episode: NANO }).brief).toBe("nano");
  expect(episodeOf({ preset: "local", episode: { instructions: "Mine" } })).toMatchObject({
    ...STANDARD,
    instructions: "Mine",
  });
  expect(RunConfig.safeParse({ episode: { briefVersion: 2 } }).error?.message).toContain("must be at most 1");
});
