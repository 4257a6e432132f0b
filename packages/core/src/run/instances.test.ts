import { expect, test } from "vitest";
import { instanceReward } from "../reward/reward.ts";
import { RunConfig } from "./config.ts";
import { instanceFor } from "./instances.ts";

const ON_REPAIR = { tasks: ["hard.repair"], agent: { model: "org/model" } };

test("the starting job earns 0, the solved one 1, harm less than 0, and validity nothing", () => {
  const rewards = [0.4, 0.9, 1, 0.15, null].map((post) => instanceReward({ start: 0.4, solved: 0.9 }, post).reward);
  expect(rewards).toEqual([0, 1, 1.2, -0.5, -0.8].map((each) => expect.closeTo(each)));
  expect(instanceReward({ start: 0.7, solved: 0.7 }, 0.75).reward).toBeCloseTo(0.25);
  expect(instanceReward({ start: 0.7, solved: 1 }, 0).reward).toBe(-1);
});

test("a suite, an evaluation and training never share an instance, and only training's follow the seed", () => {
  const numbers = (input: object) => [0, 1].map((seed) => instanceFor(RunConfig.parse({ ...input, seed }), 4, false));
  expect([numbers({ suite: "hard" }), numbers({ ...ON_REPAIR, mode: "evaluate" })]).toEqual([
    [5, 5],
    [1005, 1005],
  ]);
  expect(new Set(numbers(ON_REPAIR).filter((number) => number > 1e6 && number < 2 ** 31)).size).toBe(2);
});

test("a run on instances gets the lab and their reward, and is refused what would score them wrongly", () => {
  expect(RunConfig.parse(ON_REPAIR)).toMatchObject({
    episode: { brief: "lab", briefVersion: 3 },
    reward: { validationWeight: 0 },
  });
  expect(RunConfig.parse({}).reward.validationWeight).toBe(0.35);
  const changes = [
    { tasks: ["hard.repair", "quick.sort"] },
    { heldOutFamilies: ["triage"] },
    { mode: "tune" },
    { episode: { brief: "standard" } },
    { reward: { qualityWeight: 0.6 } },
  ];
  const refused = changes.map((change) =>
    RunConfig.safeParse({ ...ON_REPAIR, ...change }).error?.issues[0]?.path.join("."),
  );
  expect(refused).toEqual(["tasks", "tasks", "tasks", "episode.brief", "reward.qualityWeight"]);
});
