import {
  InputError,
  learnsFromReward,
  learnsOnSelectionItems,
  modeOf,
  type RunConfig,
  SettingError,
  suiteOf,
  type TaskSummary,
  taskWeightsOf,
} from "@trainwright/core";
import { secretSeeds, type Tx } from "@trainwright/db";
import { findTask, listTasks, taskIn } from "./catalog.ts";
import { type Task, type TaskVariant, variantOf } from "./task.ts";

export interface RunTasks<T = Task> {
  played: T[];
  /** Only scored. Empty unless the run trains its agent. */
  heldOut: T[];
}

export function variantOfRun(config: RunConfig): TaskVariant {
  return {
    baseModels: config.baseModels,
    split: modeOf(config).seeksModel || learnsOnSelectionItems(config) ? "selection" : "hidden",
  };
}

/** A task whose items were given, or drawn once when it was added, stays as it is. */
export async function withFreshItems(db: Tx, task: Task, draw: number): Promise<Task> {
  const seeds = await secretSeeds(db);
  return task.withSecretItems?.((...purpose) => seeds(...purpose, `fresh ${draw}`)) ?? task;
}

/** In a suite, a task has items that follow from the home's secret, and the suite's limit on tokens. */
export async function loadForRun(
  db: Tx,
  name: string,
  config: RunConfig,
  { instance = null, ...variant }: Partial<TaskVariant> & { instance?: number | null } = {},
): Promise<Task> {
  return variantOf(await ownForRun(db, name, config, instance), { ...variantOfRun(config), ...variant });
}

async function ownForRun(db: Tx, name: string, config: RunConfig, instance: number | null): Promise<Task> {
  const [found, suite] = [await findTask(db, name), suiteOf(config)];
  if (found.instanceOf && instance !== null)
    return found.instanceOf(await secretSeeds(db), instance, config.freshItems);
  const fresh = config.freshItems === undefined ? null : await withFreshItems(db, found, config.freshItems);
  if (!suite) return fresh ?? found;
  const task = fresh ?? found.withSecretItems?.(await secretSeeds(db)) ?? found;
  const maxJobTokens = suite.jobTokens[name] ?? task.limits.maxJobTokens;
  return { ...task, limits: { ...task.limits, maxJobTokens } };
}

export async function tasksOfRun(db: Tx, config: RunConfig): Promise<RunTasks> {
  if (!modeOf(config).playsTasks) return { played: [], heldOut: [] };
  const { played, heldOut } = chooseTasks(await listTasks(db), config);
  const load = (tasks: TaskSummary[]) => Promise.all(tasks.map(({ name }) => loadForRun(db, name, config)));
  return { played: await load(played), heldOut: await load(heldOut) };
}

export const judgesOf = ({ played, heldOut }: RunTasks) =>
  [...played, ...heldOut].flatMap(({ scorer }) => (scorer.kind === "judge" ? scorer : []));

export function chooseTasks(all: readonly TaskSummary[], config: RunConfig): RunTasks<TaskSummary> {
  const inFamilies = (key: "families" | "heldOutFamilies") =>
    config[key].flatMap((family) => {
      const tasks = all.filter((task) => task.family === family && task.size === config.taskSize);
      if (tasks.length > 0) return tasks;
      const choices = new Set(all.filter(({ size }) => size === config.taskSize).map((task) => task.family));
      throw new SettingError({
        key,
        message: `there is no family "${family}" with ${config.taskSize} tasks. Choose from ${[...choices].join(", ")}.`,
      });
    });
  const named = config.tasks.map((name) => {
    const task = taskIn(all, name);
    if (!task)
      throw new SettingError({
        key: "tasks",
        message: `there is no task "${name}". See them with: trainwright task list`,
      });
    return task;
  });

  const played = named.length > 0 ? named : inFamilies("families");
  const heldOut = learnsFromReward(config) ? inFamilies("heldOutFamilies") : [];
  const leaked = played.find(({ family }) => heldOut.some((task) => task.family === family));
  if (leaked) {
    throw new SettingError({
      key: "heldOutFamilies",
      message: `${leaked.family} is held out, so the run cannot train on ${leaked.name}.`,
    });
  }
  const isPlayed = (name: string) => played.some((task) => task.name === name || task.family === name);
  const [stray] = taskWeightsOf(config).find(([name]) => learnsFromReward(config) && !isPlayed(name)) ?? [];
  if (stray !== undefined)
    throw new SettingError({ key: "taskWeights", message: `the run trains on no task or family "${stray}".` });
  return { played: [...new Set(played)], heldOut: [...new Set(heldOut)] };
}

/** The task of a run's `turn`-th group. Families take turns, so one with more tasks gets no more groups. */
export function taskInTurn<T extends Pick<Task, "family">>(tasks: readonly T[], turn: number): T {
  const families = [...new Set(tasks.map(({ family }) => family))];
  const ofFamily = tasks.filter(({ family }) => family === families[turn % families.length]);
  const task = ofFamily[Math.floor(turn / families.length) % ofFamily.length];
  if (!task) throw new InputError("None of the run's tasks exists any more.");
  return task;
}
