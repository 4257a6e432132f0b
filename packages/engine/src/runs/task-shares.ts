/** Which task a group gets, in a run that weighs its tasks. */
import { type RunConfig, sum, type TaskSummary, taskWeightsOf } from "@trainwright/core";
import { type StoredRun, type Tx, withTaskNames } from "@trainwright/db";

type Task = Pick<TaskSummary, "name" | "family">;

/** How many of a task's latest groups say whether it still has something to teach. */
const RECENT_GROUPS = 8;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** By task, how likely its next group is to be untied. That is never 0, so a task that was given up is tried again. */
export async function untiedChances(tx: Tx, { id, config }: StoredRun): Promise<Map<string, number>> {
  if (!config.favourUntied) return new Map();
  const rows = await tx.$queryRaw<{ taskId: string; chance: number }[]>`
    SELECT "taskId", (count(*) FILTER (WHERE "hasSignal") + 1)::float8 / (count(*) + 2) AS chance FROM (
      SELECT "taskId", "hasSignal", row_number() OVER (PARTITION BY "taskId" ORDER BY number DESC) AS age
      FROM "Group" WHERE "runId" = ${id} AND NOT "isHeldOut" AND "finishedAt" IS NOT NULL) finished
    WHERE age <= ${RECENT_GROUPS} GROUP BY 1`;
  return new Map((await withTaskNames(tx, rows)).map(({ task, chance }) => [task, chance]));
}

/** Without weights, families have equal shares, and so have a family's tasks. */
export function taskByShare<T extends Task>(
  tasks: T[],
  config: RunConfig,
  chances: Map<string, number>,
  turn: number,
): T {
  const given = new Map(taskWeightsOf(config));
  const weights = tasks.map(({ name, family }) => {
    const weight = (given.get(name) ?? 1) * (family === name ? 1 : (given.get(family) ?? 1));
    return (weight * (chances.get(name) ?? 0.5)) / tasks.filter((task) => task.family === family).length;
  });
  // Multiples of the golden ratio spread evenly, so even a short run comes close to the shares, as random draws would not.
  const place = ((turn * GOLDEN_RATIO) % 1) * sum(weights);
  return tasks.findLast((_, index) => sum(weights.slice(0, index)) <= place) as T;
}
