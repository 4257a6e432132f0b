/** Every task: the built-in ones, and those that users have stored. Listing them loads none. */
import { InputError, type TaskSummary } from "@trainwright/core";
import type { Tx } from "@trainwright/db";
import { FAMILIES } from "./families/index.ts";
import { tasksOf } from "./sources/generated-task.ts";
import { listSources, loadSource, type SourceEntry } from "./sources/stored.ts";
import { HARD_TASKS } from "./suites/hard/tasks.ts";
import { QUICK_TASKS } from "./suites/quick/tasks.ts";
import { UNDRAWN_TASKS } from "./suites/real.ts";
import { describeTask, type Task } from "./task.ts";

type Named = Pick<Task, "name" | "family">;

/** Measured on multi-hop-2. The nano models nearly know these tasks, so any job that makes them call a tool will do. */
const NANO_JUNK_SCORE = 0.94;

export const BUILT_IN_TASKS: readonly Task[] = FAMILIES.flatMap(tasksOf).map((task) =>
  task.size === "nano" ? { ...task, junkScore: NANO_JUNK_SCORE } : task,
);
const OUR_TASKS = [...BUILT_IN_TASKS, ...HARD_TASKS, ...QUICK_TASKS, ...UNDRAWN_TASKS];

/** A stored task replaces a built-in one of the same name, as a suite's does once its items are drawn. */
export function withBuiltIn(sources: SourceEntry[]): TaskSummary[] {
  const stored = sources.flatMap(({ tasks }) => tasks);
  return [...OUR_TASKS.filter(({ name }) => !taskIn(stored, name)).map(describeTask), ...stored];
}

/** Those that new work may use. */
export async function listTasks(db: Tx): Promise<TaskSummary[]> {
  return withBuiltIn((await listSources(db)).filter(({ isRemoved }) => !isRemoved));
}

/** With the removed ones, which stored results may name. */
export async function knownTasks(db: Tx, datasetVersion?: number | null): Promise<TaskSummary[]> {
  return withBuiltIn(await listSources(db, datasetVersion));
}

/** A built-in task whose name no release has let a user take, which can be found with no database. */
export function reservedTask(name: string): Task | undefined {
  return taskIn(
    OUR_TASKS.filter(({ size }) => size !== "small"),
    name,
  );
}

/** A task by its name, or by its family's name, which means the family's first task. */
export function taskIn<T extends Named>(tasks: readonly T[], name: string): T | undefined {
  return tasks.find((task) => task.name === name) ?? tasks.find((task) => task.family === name);
}

export function requireTask<T extends Named>(tasks: readonly T[], name: string): T {
  const task = taskIn(tasks, name);
  if (!task) throw new InputError(`There is no task or family "${name}". See them with: trainwright task list`);
  return task;
}

/** Loads a task, by default with its latest dataset. */
export async function findTask(db: Tx, name: string, datasetVersion?: number | null): Promise<Task> {
  const reserved = reservedTask(name);
  if (reserved) return reserved;
  const sources = await listSources(db, datasetVersion);
  const source =
    sources.find(({ tasks }) => tasks.some((task) => task.name === name)) ?? sources.find((each) => each.name === name);
  return requireTask(source ? await loadSource(db, source) : OUR_TASKS, name);
}
