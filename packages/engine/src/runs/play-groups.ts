/** For the modes that play episodes: starts the groups that are due, and gathers finished ones into steps. */
import { groupSizeOf, nextBatch, scheduleOf, type TaskSummary } from "@trainwright/core";
import { createGroup, openStep, type StoredRun, type Tx } from "@trainwright/db";
import { chooseTasks, knownTasks, type RunTasks } from "@trainwright/tasks";
import { learnerOf } from "../learners/index.ts";
import { dueGroups } from "./due-groups.ts";
import type { DueWork } from "./modes/mode.ts";
import { untiedChances } from "./task-shares.ts";

/** The tasks that the run began with, even if their families have since gained others. */
export async function tasksPlayedBy(tx: Tx, { config, taskVersions }: StoredRun): Promise<RunTasks<TaskSummary>> {
  const known = (await knownTasks(tx)).filter(({ name }) => Object.hasOwn(taskVersions, name));
  return chooseTasks(known, config);
}

export async function playGroups(tx: Tx, run: StoredRun): Promise<DueWork | "done"> {
  const { id: runId, config, stepsDone } = run;
  const heldOut = await tx.group.findMany({ where: { runId, isHeldOut: true }, select: { checkpoint: true } });
  const started = {
    played: await tx.group.count({ where: { runId, isHeldOut: false } }),
    heldOutCheckpoints: heldOut.map(({ checkpoint }) => checkpoint),
    untiedChances: await untiedChances(tx, run),
  };
  const [tasks, learner] = [await tasksPlayedBy(tx, run), learnerOf(config)];
  const scoring = await learner.scoringGroups?.(tx, run, tasks);
  const episodeIds: string[] = [];
  for (const group of [...dueGroups(run, scoring ? { ...tasks, heldOut: [] } : tasks, started), ...(scoring ?? [])]) {
    episodeIds.push(...(await createGroup(tx, { runId, ...group }, groupSizeOf(config, group))));
  }
  if (stepsDone < config.steps)
    return { episodeIds, hasOpenStep: (await openNextStep(tx, run)) && !(await learner.isWaiting?.(tx, run)) };
  const isPlaying = (await tx.group.count({ where: { runId, finishedAt: null } })) > 0;
  return isPlaying ? { episodeIds, hasOpenStep: false } : "done";
}

/** Chooses the next step's groups if the off-policy rule allows. Returns whether a step awaits its update. */
async function openNextStep(tx: Tx, { id: runId, config, stepsDone }: StoredRun): Promise<boolean> {
  const number = stepsDone + 1;
  if (await tx.step.count({ where: { runId, number } })) return true;

  const groups = await tx.group.findMany({
    where: { runId, step: null, isHeldOut: false },
    orderBy: { number: "asc" },
  });
  const open = groups.map((group) => ({ ...group, finished: group.finishedAt !== null }));
  const groupIds = nextBatch(scheduleOf(config), stepsDone, open)?.map(({ id }) => id);
  if (groupIds) await openStep(tx, runId, number, groupIds);
  return groupIds !== undefined;
}
