import { deriveSeed, groupsToStart, hasInstances, instanceFor, learnsFromReward, weighsTasks } from "@trainwright/core";
import type { NewGroup, StoredRun } from "@trainwright/db";
import { type Task, taskInTurn } from "@trainwright/tasks";
import { taskByShare } from "./task-shares.ts";

type Tasks = Record<"played" | "heldOut", Pick<Task, "name" | "family">[]>;

interface Started {
  played: number;
  /** One for each held-out group. */
  heldOutCheckpoints: number[];
  untiedChances?: Map<string, number>;
}

/**
 * The groups to start now, on the newest checkpoint: as many as the off-policy rule allows, and held-out ones at the
 * first checkpoint, the last, and every few between.
 */
export function dueGroups(
  { config, stepsDone }: Pick<StoredRun, "config" | "stepsDone">,
  tasks: Tasks,
  started: Started,
): Omit<NewGroup, "runId">[] {
  const checkpoint = learnsFromReward(config) ? stepsDone : 0;
  const isHeldOutDue =
    (stepsDone % config.heldOutEvery === 0 || stepsDone === config.steps) &&
    !started.heldOutCheckpoints.includes(stepsDone);
  const heldOut = (isHeldOutDue ? tasks.heldOut : []).map(({ name }, index) => ({
    number: started.heldOutCheckpoints.length + index + 1,
    task: name,
    checkpoint,
    isHeldOut: true,
    instance: hasInstances(name) ? instanceFor(config, 0, true) : undefined,
  }));

  // Evaluations take the tasks in the same order whatever their seed, so that short ones can be compared.
  const offset = learnsFromReward(config) ? deriveSeed(config.seed) : 0;
  // A suite plays each of its tasks once, however they fall into families.
  const inTurn = config.suite ? tasks.played.map(({ name }) => ({ name, family: name })) : tasks.played;
  const played = Array.from({ length: groupsToStart(config, stepsDone, started.played) }, (_, index) => {
    const turn = started.played + index;
    const [{ name }, round] = weighsTasks(config)
      ? [taskByShare(inTurn, config, started.untiedChances ?? new Map(), offset + turn), turn]
      : [taskInTurn(inTurn, offset + turn), Math.floor(turn / inTurn.length)];
    const instance = hasInstances(name) ? instanceFor(config, round, false) : undefined;
    return { number: turn + 1, task: name, instance, checkpoint, isHeldOut: false };
  });
  return [...heldOut, ...played];
}
