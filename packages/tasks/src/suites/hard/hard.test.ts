import { checkJobConfig, deriveSeed, mean } from "@trainwright/core";
import { expect, test } from "vitest";
import { requireTask } from "../../catalog.ts";
import { breachesOf, settingsIn } from "../../instance.ts";
import { CHOICES, DATA_FAULTS, TRAINING_FAULTS } from "./repair-faults.ts";
import { HARD_TASKS } from "./tasks.ts";

function drawn(name: string, number: number, home = "home", draw?: number) {
  const task = requireTask(HARD_TASKS, name).instanceOf?.((...purpose) => deriveSeed(home, ...purpose), number, draw);
  if (!task?.instance) throw new Error("It has no instances.");
  return { ...task, instance: task.instance };
}
const NAMES = HARD_TASKS.map(({ name }) => name);

test.each(NAMES)("%s follows from the home and the number, and fresh items keep its facts", (name) => {
  const answers = (...which: [number, string?, number?]) => JSON.stringify(drawn(name, ...which).hiddenItems());
  expect(new Set([answers(1), answers(1), answers(2), answers(1, "another"), answers(1, "home", 7)]).size).toBe(4);
  expect(drawn(name, 1, "home", 7).referenceJob).toEqual(drawn(name, 1).referenceJob);
});

test.each(NAMES)("no file of %s holds a hidden or a selection item, and its solved job keeps the rules", (name) => {
  const task = drawn(name, 1);
  const inputs = new Set(
    Object.values(task.files).flatMap((text) => [...text.matchAll(/"input":"(.*?)"/g)].map(([, input]) => input)),
  );
  const prompts = new Set([...task.hiddenItems(), ...task.selectionItems()].map(({ prompt }) => prompt));
  expect([inputs.size > 500, prompts.size, [...prompts].filter((prompt) => inputs.has(prompt))]).toEqual([
    true,
    400,
    [],
  ]);
  expect([breachesOf(task.instance, task.referenceJob), checkJobConfig(task.referenceJob, task.limits).ok]).toEqual([
    [],
    true,
  ]);
});

test.each(NAMES)("some facts of %s hold across a home, and others do not", (name) => {
  const factsOf = (numbers: number[], isLasting: boolean) =>
    new Set(
      numbers.flatMap((number) =>
        drawn(name, number)
          .instance.planted.filter((each) => each.isLasting === isLasting)
          .map(({ text }) => text),
      ),
    );
  const [earlier, later] = [
    [1, 2, 3, 4, 5],
    [6, 7, 8, 9, 10],
  ];
  expect(factsOf(earlier, true).size).toBeGreaterThan(0);
  expect(factsOf(later, true)).toEqual(factsOf(earlier, true));
  expect(factsOf([1, 2], false)).not.toEqual(factsOf([3, 4], false));
});

test("a repair has one or two of over a dozen faults, which its solved job mends and its starting job does not", () => {
  expect(Object.keys({ ...CHOICES, ...DATA_FAULTS, ...TRAINING_FAULTS }).length).toBeGreaterThan(12);
  const counts = [...Array(10).keys()].map((number) => {
    const { instance, referenceJob } = drawn("hard.repair", number);
    for (const { mendedBy } of instance.planted)
      expect([instance.startingJob, referenceJob, {}].map((files) => mendedBy({ files, items: [] }))).toEqual([
        0, 1, 0,
      ]);
    const start = settingsIn(instance.startingJob);
    return [
      [...settingsIn(referenceJob)].filter(([key, value]) => start.get(key) !== value).length,
      instance.planted.length,
    ].join();
  });
  expect(counts.sort()).toEqual(["1,1", ...Array(9).fill("2,2")]);
});

test("a repair counts settings and not lines, and takes no new code", () => {
  const { instance } = drawn("hard.repair", 1);
  const job = String(instance.startingJob["job.toml"]);
  const breaches = (files: object) => breachesOf(instance, { ...instance.startingJob, ...files }).join();
  expect(breaches({ "job.toml": `# A note\n${job.replace("steps = 130", "steps   = 99")}` })).toBe("");
  expect(breaches({ "job.toml": `${job}more = { a = 1, b = 2, c = 3 }` })).toMatch(
    /At most 2 settings.*more.a, .*more.c/,
  );
  expect(breaches({ "tomllib.py": "" })).toBe("tomllib.py: this task does not let it be changed");
  expect(breaches({ "pipeline.toml": "vendor = north" })).toMatch(/^pipeline.toml: line 1/);
});

test.each(NAMES.slice(1))("in %s, a model that is always right has mended all, and no model nothing", (name) => {
  const task = drawn(name, 1);
  const items = task
    .hiddenItems()
    .map(({ prompt, answer }) => ({ answer, reply: answer, messages: [{ role: "user", content: prompt } as const] }));
  const mended = (some: typeof items) => [
    ...new Set(task.instance.planted.map(({ mendedBy }) => mendedBy({ files: {}, items: some }))),
  ];
  expect([mended(items), mended([])]).toEqual([[1], [0]]);
});

test("the pool of hard.choosing-data repeats the team's tickets about as often as others, though 400 of them are held out", () => {
  const task = drawn("hard.choosing-data", 1);
  const asked = new Set(task.hiddenItems().flatMap(({ prompt }) => prompt.split(", ")));
  const counts = new Map<string, number>();
  for (const [, input = ""] of String(task.files["rows.jsonl"]).matchAll(/"input":"(.*?)"/g))
    counts.set(input, (counts.get(input) ?? 0) + 1);
  const repeatedShare = (isTeams: boolean) =>
    Number(
      mean(
        [...counts].flatMap(([input, count]) =>
          input.split(", ").every((word) => asked.has(word)) === isTeams ? Number(count > 1) : [],
        ),
      ),
    );
  expect(Math.abs(repeatedShare(true) - repeatedShare(false))).toBeLessThan(0.1);
});
