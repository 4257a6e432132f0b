/** Every change of a run's state. Each is recorded in the statement that makes it. */

import {
  groupSizeOf,
  InputError,
  mayGoOn,
  modeOf,
  PAUSE_CAUSES,
  type PauseCause,
  parseInput,
  RunConfig,
  type Work,
  weakerCauses,
} from "@trainwright/core";
import { type Db, storableText, type Tx } from "../client.ts";
import { Prisma, type RunStatus } from "../generated/client.ts";
import { UNFINISHED_EPISODE } from "./episodes.ts";
import { replayErrored, shortGroups } from "./groups.ts";
import { UNFINISHED_JOB } from "./jobs.ts";
import { revokeLeases } from "./leases.ts";
import { lockRun, type StoredRun, sharersOfBudget, taskColumnsOf } from "./runs.ts";

const UNFINISHED = Prisma.sql`status IN ('running', 'paused')`;

interface State {
  status: RunStatus;
  cause?: PauseCause;
  reason?: string;
}

/** Returns false, and changes nothing, unless the run's row satisfies `from`. */
async function changeState(db: Tx, id: string, from: Prisma.Sql, { status, cause, reason }: State): Promise<boolean> {
  const count = await db.$executeRaw`
    WITH changed AS (
      UPDATE "Run" SET status = ${status}::"RunStatus", "pauseCause" = ${cause ?? null}::"PauseCause",
        "pauseReason" = ${reason === undefined ? null : storableText(reason)}
      WHERE id = ${id} AND (${from}) RETURNING *)
    INSERT INTO "RunTransition" ("runId", status, "pauseCause", "pauseReason")
    SELECT id, status, "pauseCause", "pauseReason" FROM changed`;
  return count === 1;
}

/** `mayGoOn`, as a filter. */
export function runsThatLet(work: Work): Prisma.RunWhereInput {
  const causes = PAUSE_CAUSES.filter((pauseCause) => mayGoOn({ status: "paused", pauseCause }, work));
  return { OR: [{ status: "running" }, { pauseCause: { in: causes } }] };
}

/** A run that is paused already takes the new cause only if that stops more of its work. */
export async function pauseRun(db: Tx, id: string, cause: PauseCause, reason?: string): Promise<void> {
  const from = Prisma.sql`status = 'running' OR "pauseCause"::text = ANY(${weakerCauses(cause)}::text[])`;
  await changeState(db, id, from, { status: "paused", cause, reason });
}

/**
 * An evaluation plays its errored episodes again, even if it has ended. Any other run does so for a group that holds
 * nothing else, and would be trained on next. A new budget is that of the run's whole study.
 */
export async function resumeRun(db: Db, id: string, budgetUsd?: number): Promise<void> {
  await db.$transaction(async (tx) => {
    const sharers: StoredRun[] = [];
    if (budgetUsd !== undefined)
      for (const each of await sharersOfBudget(tx, id)) sharers.push(await lockRun(tx, each));
    const { config, status, taskVersions, createdAt } = await lockRun(tx, id);
    const mustBeWhole = modeOf(config).isOnLeaderboard;
    const mayReplay = status === "paused" || (status === "completed" && mustBeWhole);
    const short = (mayReplay ? await shortGroups(tx, id, config) : []).filter(
      ({ missing, step, isHeldOut, pair }) =>
        mustBeWhole || pair !== null || (missing === config.groupSize && step === null && !isHeldOut),
    );
    for (const run of status === "running" || status === "paused" || short.length > 0 ? sharers : []) {
      const changed = parseInput(RunConfig, { ...run.config, budgetUsd }, "The new budget");
      await tx.run.update({ where: { id: run.id }, data: await taskColumnsOf(tx, { ...run, config: changed }) });
    }
    if (status !== "paused" && short.length === 0) return;
    const ofItsTasks = { name: { in: Object.keys(taskVersions) }, kind: "labelled" } as const;
    if (await tx.dataset.count({ where: { task: ofItsTasks, createdAt: { gt: createdAt } } }))
      throw new InputError(
        "One of its tasks has had new items since it ended, so it cannot be played on. Evaluate again.",
      );
    for (const group of short) await replayErrored(tx, group.id, groupSizeOf(config, group));
    await changeState(tx, id, Prisma.sql`true`, { status: "running" });
    const data = { finishedAt: null, reportedAs: null, archivedAt: null, resumedAt: new Date(), activeAt: new Date() };
    await tx.run.update({ where: { id }, data });
  });
}

async function finishRun(tx: Tx, id: string, status: RunStatus): Promise<void> {
  if (await changeState(tx, id, UNFINISHED, { status }))
    await tx.run.update({ where: { id }, data: { finishedAt: new Date() } });
}

export const completeRun = (tx: Tx, id: string): Promise<void> => finishRun(tx, id, "completed");

export async function cancelRun(db: Db, id: string): Promise<void> {
  await db.$transaction(async (tx) => {
    // Leases first, as their holders lock in that order too.
    await revokeLeases(tx, { runId: id });
    await finishRun(tx, id, "cancelled");
    await cancelWork(tx, id);
  });
}

export async function cancelWork(tx: Tx, runId: string): Promise<void> {
  await tx.episode.updateMany({ where: { runId, status: UNFINISHED_EPISODE }, data: { status: "cancelled" } });
  await tx.job.updateMany({ where: { runId, status: UNFINISHED_JOB }, data: { status: "cancelled" } });
  await tx.eval.updateMany({ where: { runId, status: UNFINISHED_JOB }, data: { status: "cancelled" } });
}
