/** An agent's reward over some steps, with its interval. The leaderboard, Compare and a run's summary all show this one. */

import { modeOf, rewardInterval, sum, TERMS, type Terms } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { Prisma } from "../generated/client.ts";
import type { StoredRun } from "../store/runs.ts";
import { withTaskNames } from "../store/task-ids.ts";
import { termsBy } from "./terms.ts";

/** The terms are sums over the task's episodes. `sizes` and `totals` hold each cluster's episodes and summed reward. */
interface TaskRow extends Terms {
  runId: string;
  task: string;
  sizes: number[];
  totals: number[];
  valid: number;
  trained: number;
  uplift: number;
}

function rewardOf({ config }: StoredRun, rows: TaskRow[]) {
  // Ranked runs weigh tasks equally, so that a longer evaluation does not have another mix of them.
  const weightOf = ({ sizes }: TaskRow) => (modeOf(config).isOnLeaderboard ? 1 : sum(sizes));
  const total = (value: (row: TaskRow) => number) => sum(rows.map(value));
  const clustered = (row: TaskRow) => ({
    weight: weightOf(row),
    clusters: row.sizes.map((episodes, index) => ({ episodes, total: Number(row.totals[index]) })),
  });
  const { mean: reward, margin } = rewardInterval(rows.map(clustered));
  const meanOf = (term: keyof Terms) => total((row) => (weightOf(row) * row[term]) / sum(row.sizes)) / total(weightOf);
  const [episodes, trained] = [total(({ sizes }) => sum(sizes)), total((row) => row.trained)];
  return {
    ...(Object.fromEntries(TERMS.map((term) => [term, meanOf(term)])) as Terms),
    ...{ reward, margin, episodes, tasks: rows.map(({ task }) => task) },
    byTask: rows.map((row) => ({ task: row.task, ...rewardInterval([clustered(row)]) })),
    validShare: total((row) => row.valid) / episodes,
    /** Of the jobs that trained. */
    uplift: trained > 0 ? total((row) => row.uplift) / trained : null,
  };
}

export type RunReward = ReturnType<typeof rewardOf>;

/** Returns each run's reward, or null if it has no scored episode. Without `steps`, every episode counts. */
export async function rewardsOf(db: Tx, runs: StoredRun[], steps?: { from: number; to: number }) {
  const inRange = steps ? Prisma.sql`AND g.step BETWEEN ${steps.from} AND ${steps.to}` : Prisma.empty;
  const sums = await db.$queryRaw<(Omit<TaskRow, "task"> & { taskId: string })[]>`
    SELECT "runId", "taskId", array_agg(size) AS sizes, array_agg(total) AS totals, ${termsBy("sum")},
      sum(valid)::int AS valid, sum(trained)::int AS trained, coalesce(sum(uplift), 0) AS uplift
    FROM (
      SELECT g."runId", g."taskId", count(*)::int AS size, sum(e.reward) AS total, ${termsBy("sum")},
        count(e."jobId") AS valid, count(e.uplift) AS trained, sum(e.uplift) AS uplift
      FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
      WHERE g."runId" = ANY(${runs.map(({ id }) => id)}) AND e.status = 'scored' ${inRange}
      GROUP BY g."runId", g."taskId", coalesce(e."jobId", e.id)) e
    GROUP BY "runId", "taskId"`;
  const rows = (await withTaskNames(db, sums)).sort((a, b) => a.task.localeCompare(b.task));
  return runs.map((run) => {
    const own = rows.filter(({ runId }) => runId === run.id);
    return own.length > 0 ? rewardOf(run, own) : null;
  });
}
