import { InputError, type RunConfig } from "@trainwright/core";
import { multiHop } from "./multi-hop/family.ts";
import type { Family, Task } from "./task.ts";

export const FAMILIES: readonly Family[] = [multiHop];
export const TASKS: readonly Task[] = FAMILIES.flatMap((family) => family.tasks);

const names = (named: readonly { name: string }[]) => named.map(({ name }) => name).join(", ");

/** A task by its name, or a family's first task by the family's name. */
export function findTask(name: string): Task {
  const task = TASKS.find((each) => each.name === name) ?? FAMILIES.find((each) => each.name === name)?.tasks[0];
  if (!task) throw new InputError(`There is no task or family "${name}". The tasks are ${names(TASKS)}.`);
  return task;
}

export function tasksOfRun(config: Pick<RunConfig, "families" | "tasks">): Task[] {
  const available = [...new Set(config.families)].flatMap((name) => {
    const family = FAMILIES.find((each) => each.name === name);
    if (!family) throw new InputError(`families: there is no family "${name}". Choose from ${names(FAMILIES)}.`);
    return family.tasks;
  });
  const unknown = config.tasks.find((name) => !available.some((task) => task.name === name));
  if (unknown !== undefined) {
    throw new InputError(`tasks: "${unknown}" is not in the run's families. Choose from ${names(available)}.`);
  }
  return available.filter((task) => config.tasks.length === 0 || config.tasks.includes(task.name));
}

/** What anyone may know of each task. A built-in task has no stored training or selection items: jobs draw their own. */
export function describeTasks() {
  return TASKS.map(({ name, family, description, limits, hiddenItems }) => {
    const hidden = hiddenItems().length;
    return { name, family, description, baseModels: limits.baseModels, items: hidden, train: 0, selection: 0, hidden };
  });
}
