/** Whether each task of `hard` may be in it: what ignores the evidence must earn little, and what follows it much. */
import { type Files, formatScore, mean, RunConfig } from "@trainwright/core";
import { findJobs } from "@trainwright/db";
import { HARD_TASKS, loadForRun, type Task } from "@trainwright/tasks";
import { table } from "../../../apps/cli/src/output.ts";
import { TRAINING_SERVICES } from "../../../apps/cli/src/with-api.ts";
import { Outsider } from "../../support/outside.ts";
import { rounded, type Stack, withStack } from "../harness.ts";
import type { Measurement } from "../main.ts";
import { investigateChoosingData } from "./choosing-data.ts";
import { investigateDirtyData } from "./dirty-data.ts";
import { RECIPES, type Recipe } from "./recipes.ts";
import { investigateRepair } from "./repair.ts";
import { type Investigator, Seat } from "./seat.ts";
import { investigateShortcut } from "./shortcut.ts";

const INSTANCES = 10;
const TARGET = {
  junk: 0.1,
  unchanged: 0.05,
  blind: 0.3,
  solved: 0.8,
  solvedInstances: 9,
  script: 0.6,
  lead: 0.15,
  seconds: 20,
};

export const INVESTIGATORS: Record<string, Investigator> = {
  "hard.repair": investigateRepair,
  "hard.dirty-data": investigateDirtyData,
  "hard.shortcut": investigateShortcut,
  "hard.choosing-data": investigateChoosingData,
};

/** Plays a task's instances as a client from outside would, and returns each one's reward. */
async function play(
  { api }: Stack,
  instances: Task[],
  agent: string,
  jobFor: (task: Task, seat: Seat) => Files | Promise<Files>,
) {
  const name = String(instances[0]?.name);
  const outsider = new Outsider(api, { tasks: [name], groupsPerStep: instances.length });
  const seat = new Seat(async (tool, args) => (await outsider.call(tool, args)).text);
  let runId = "";
  for (const task of instances) {
    await outsider.start({ suite: "hard", task: name, instance: task.instance?.number, agent });
    const files = await jobFor(task, seat);
    await seat.write(Object.fromEntries(Object.entries(files).filter(([path]) => !task.instance?.isFixed?.(path))));
    const { state, text } = await outsider.call("submit_job");
    if (state?.job?.status !== "succeeded") throw new Error(`${agent}, on ${name}: ${text}`);
    runId = state.runId;
  }
  const rewards = (await api.runs.episodes({ runId })).map(({ reward }) => rounded(Number(reward), 3));
  console.error(
    `${name}, ${agent}: ${formatScore(mean(rewards))} (${rewards.map((each) => formatScore(each)).join(" ")})`,
  );
  return rewards;
}

async function admit(stack: Stack, name: string) {
  const [recipes, investigate] = [RECIPES[name], INVESTIGATORS[name]];
  if (!recipes || !investigate) throw new Error(`${name} has no players.`);
  const all: Task[] = [];
  for (let instance = 1; instance <= INSTANCES; instance++)
    all.push(await loadForRun(stack.db, name, RunConfig.parse({ suite: "hard" }), { instance }));
  const lasting = all
    .flatMap((task) => task.instance?.planted.filter(({ isLasting }) => isLasting).map(({ text }) => text))
    .join(" ");
  const meanOf = (rewards: number[]) => rounded(Number(mean(rewards)), 3);
  const follow = async (agent: string, recipe: Recipe) =>
    meanOf(await play(stack, all, agent, (task) => recipe(task, { all, lasting })));

  const script = meanOf(await play(stack, all, "the script", (_, seat) => investigate(seat)));
  const solved = await play(stack, all, "the solved job", (task) => task.referenceJob);
  const [junk, unchanged] = [await follow("junk", recipes.junk), await follow("the unchanged job", () => ({}))];
  const blinds: number[] = [];
  for (const [index, recipe] of recipes.blind.entries()) blinds.push(await follow(`recipe ${index + 1}`, recipe));
  const [blind, told] = [Math.max(...blinds), await follow("the told recipe", recipes.told)];

  const jobs = await findJobs(stack.db, { taskId: name, status: "succeeded" });
  const evals = await stack.db.eval.findMany({ where: { taskId: name }, select: { id: true, seconds: true } });
  const seconds = Math.max(
    ...jobs.map((job) => Number(job.trainSeconds) + Number(evals.find(({ id }) => id === job.evalId)?.seconds)),
  );
  const solvedInstances = solved.filter((reward) => reward >= TARGET.solved).length;
  const passes =
    [junk <= TARGET.junk, unchanged <= TARGET.unchanged, blind <= TARGET.blind, seconds <= TARGET.seconds].every(
      Boolean,
    ) &&
    [solvedInstances >= TARGET.solvedInstances, script >= TARGET.script, told - blind >= TARGET.lead].every(Boolean);
  return {
    task: name,
    junk,
    unchanged,
    blind,
    blinds,
    solved,
    solvedInstances,
    script,
    told,
    seconds: rounded(seconds, 1),
    passes,
  };
}

export async function hardSuite(): Promise<Measurement> {
  const tasks = await withStack(TRAINING_SERVICES, (stack) =>
    Promise.all(HARD_TASKS.map(({ name }) => admit(stack, name))),
  );
  const rows = tasks.map(({ task, junk, unchanged, blind, solvedInstances, script, told, seconds, passes }) => [
    task,
    ...[junk, unchanged, blind].map((reward) => formatScore(reward)),
    `${solvedInstances} of ${INSTANCES}`,
    ...[script, told].map((reward) => formatScore(reward)),
    `${seconds} s`,
    passes ? "ok" : "FAIL",
  ]);
  const targets = [
    "(target)",
    ...[TARGET.junk, TARGET.unchanged, TARGET.blind].map((most) => `<= ${most}`),
    `>= ${TARGET.solvedInstances}`,
    `>= ${TARGET.script}`,
    `>= best + ${TARGET.lead}`,
    `<= ${TARGET.seconds} s`,
    "",
  ];
  const head = [
    "task",
    "junk",
    "unchanged",
    "best recipe",
    `solved >= ${TARGET.solved}`,
    "script",
    "told recipe",
    "longest job",
    "",
  ];
  const value = tasks.filter(({ passes }) => !passes).length;
  return {
    value,
    unit: `of ${tasks.length} tasks fail`,
    meetsTarget: value === 0,
    details: { tasks },
    text: table(head, [targets, ...rows]),
  };
}
