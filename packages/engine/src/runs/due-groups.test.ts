import { RunConfig, type RunConfigInput } from "@trainwright/core";
import { expect, test } from "vitest";
import { dueGroups } from "./due-groups.ts";

const task = (name: string) => ({ name, family: name });
const TASKS = { played: [task("a"), task("b")], heldOut: [task("c")] };
const due = (config: RunConfigInput, stepsDone: number, played: number, heldOutCheckpoints: number[] = []) =>
  dueGroups({ config: RunConfig.parse({ steps: 7, ...config }), stepsDone }, TASKS, { played, heldOutCheckpoints });

test("a new run starts a held-out group, and as many others as may be off-policy", () => {
  const [heldOut, ...played] = due({ groupsPerStep: 2, maxStepsOffPolicy: 1 }, 0, 0);
  expect(heldOut).toEqual({ number: 1, task: "c", checkpoint: 0, isHeldOut: true });
  expect(played.map(({ number }) => number)).toEqual([1, 2, 3, 4]);
  expect(played.filter(({ task }) => task === "a")).toHaveLength(2);
});

test.each([
  [4, [0], []],
  [5, [0], [{ number: 2, checkpoint: 5 }]],
  [5, [0, 5], []],
  [7, [0, 5], [{ number: 3, checkpoint: 7 }]],
])("after step %i, with held-out groups at %j", (stepsDone, checkpoints, groups) => {
  expect(due({}, stepsDone, 14, checkpoints)).toMatchObject(groups);
});

test("an evaluation plays one checkpoint, on the same tasks whatever its seed", () => {
  for (const seed of [1, 2, 3, 4]) {
    expect(due({ mode: "evaluate", seed, maxStepsOffPolicy: 0 }, 3, 6)).toMatchObject([
      { task: "a", checkpoint: 0 },
      { task: "b", checkpoint: 0 },
    ]);
  }
});

test.each<[RunConfigInput, [string, number][], number]>([
  [{ taskWeights: ["a=3"] }, [], 30],
  [
    { favourUntied: true },
    [
      ["a", 0.1],
      ["b", 0.9],
    ],
    4,
  ],
  [{ mode: "evaluate", taskWeights: ["a=3"] }, [], 20],
])("with %j and the chances %j, a task gets about %i groups of 40, whatever the seed", (settings, chances, count) => {
  for (const seed of [0, 1, 2]) {
    const config = RunConfig.parse({ steps: 1, groupsPerStep: 40, seed, ...settings });
    const started = { played: 0, heldOutCheckpoints: [], untiedChances: new Map(chances) };
    const groups = dueGroups({ config, stepsDone: 0 }, TASKS, started);
    expect(Math.abs(groups.filter(({ task }) => task === "a").length - count)).toBeLessThanOrEqual(2);
  }
});
