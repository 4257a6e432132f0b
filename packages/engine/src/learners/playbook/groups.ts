/** The episodes that no playbook is written from. Checks decide whether edits stay, and tests measure the gain. */
import { hasInstances, instanceFor, instanceToCheck, playbookText, type TaskSummary } from "@trainwright/core";
import {
  checkedPairs,
  isCheck,
  loadRevision,
  type NewGroup,
  type PairedGroup,
  pairedGroups,
  playbooksOf,
  type StoredRun,
  type Tx,
} from "@trainwright/db";
import { type RunTasks, taskInTurn } from "@trainwright/tasks";

type Side = Pick<NewGroup, "task" | "instance" | "role" | "pair">;

const times = (length: number) => [...Array(length).keys()];

export async function scoringGroups(
  tx: Tx,
  run: StoredRun,
  tasks: RunTasks<TaskSummary>,
): Promise<Omit<NewGroup, "runId">[]> {
  const started = await pairedGroups(tx, run.id);
  const due = [...(await dueTests(tx, run, tasks, started)), ...(await dueChecks(tx, run, tasks.played, started))];
  return due.map((side, index) => ({
    ...side,
    number: started.length + index + 1,
    checkpoint: run.stepsDone,
    isHeldOut: true,
  }));
}

/** Every checkpoint is tested on the same instances. A text that has been tested is not tested again. */
async function dueTests(
  tx: Tx,
  { id, config, stepsDone }: StoredRun,
  tasks: RunTasks<TaskSummary>,
  started: PairedGroup[],
): Promise<Side[]> {
  if (stepsDone % config.heldOutEvery !== 0 && stepsDone !== config.steps) return [];
  const texts = (await playbooksOf(tx, id)).map(playbookText);
  if (started.some((group) => !isCheck(group) && texts[group.checkpoint] === texts[stepsDone])) return [];
  return times(config.playbook.tests).flatMap((pair) =>
    [...tasks.played, ...tasks.heldOut].map((task) => ({
      ...{ task: task.name, pair, role: tasks.played.includes(task) ? ("test" as const) : null },
      instance: hasInstances(task.name) ? instanceFor(config, pair, true) : undefined,
    })),
  );
}

/** Both playbooks play anew at each step. If the old one kept its score, a lucky score would keep out better ones. */
async function dueChecks(
  tx: Tx,
  { id, config, stepsDone }: StoredRun,
  played: TaskSummary[],
  started: PairedGroup[],
): Promise<Side[]> {
  if (started.some((group) => isCheck(group) && group.checkpoint === stepsDone)) return [];
  if (!(await loadRevision(tx, id, stepsDone + 1))?.candidate) return [];
  return times(config.playbook.checks).flatMap((index) => {
    const pair = stepsDone * config.playbook.checks + index;
    const { name: task } = taskInTurn(played, pair);
    const instance = hasInstances(task) ? instanceToCheck(config, pair) : undefined;
    return (["incumbent", "candidate"] as const).map((role) => ({ task, instance, pair, role }));
  });
}

export async function isBeingChecked(db: Tx, { id, config, stepsDone }: StoredRun): Promise<boolean> {
  const groups = await pairedGroups(db, id, { checkpoint: stepsDone });
  return checkedPairs(groups, stepsDone + 1).length < config.playbook.checks;
}

/** Both sides of a pair train on one seed, which no other job has. Only a test is sure to be scored on hidden items. */
export function pairTerms(group: Pick<PairedGroup, "role" | "pair">): { draw?: string; split?: "hidden" } {
  if (group.pair === null) return {};
  return isCheck(group) ? { draw: `check ${group.pair}` } : { draw: `test ${group.pair}`, split: "hidden" };
}
