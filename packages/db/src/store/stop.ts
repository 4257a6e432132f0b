/** Cuts work short. It goes on from what it had stored once its run is resumed. */
import { PILOT_STOPPED } from "@trainwright/core";
import type { Db, Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import { cancelHandWrittenJob, changeJob, requeue, UNFINISHED_JOB } from "./jobs.ts";
import { leaseKey, revokeLeases } from "./leases.ts";
import { endPods, WANTED_NODE } from "./pods.ts";
import { pauseRun } from "./transitions.ts";

/** Asked before a run is paused, as the pool may end its idle pods at once. */
const countPods = (db: Tx, where: { runId?: string }) =>
  db.node.count({ where: { isRented: true, state: WANTED_NODE, ...where } });

const STOPPED = "It was stopped by hand.";

/** For a run that is paused: its work loses its leases, and its jobs their nodes. */
export async function interruptWork(db: Db, runId: string): Promise<void> {
  await db.$transaction(async (tx) => {
    await revokeLeases(tx, { runId });
    await requeue(tx, { runId });
  });
}

/** Pauses every run, cancels every job written by hand, and ends every pod. Returns how many of each were going. */
export async function stopEverything(db: Db): Promise<{ runs: number; jobs: number; pods: number }> {
  const pods = await countPods(db, {});
  const runs = await db.run.findMany({ where: { status: { in: ["running", "paused"] } } });
  for (const { id } of runs) {
    await pauseRun(db, id, "stopped", STOPPED);
    await interruptWork(db, id);
  }
  const jobs = await db.job.findMany({ where: { runId: null, status: UNFINISHED_JOB }, select: { id: true } });
  for (const { id } of jobs) await cancelHandWrittenJob(db, id);
  await endPods(db, {}, STOPPED);
  return { runs: runs.filter(({ status }) => status === "running").length, jobs: jobs.length, pods };
}

/** Pauses one run, and ends its pods without waiting for their jobs. */
export async function stopRun(db: Tx, runId: string): Promise<{ runs: number; jobs: number; pods: number }> {
  const runs = await db.run.count({ where: { id: runId, status: "running" } });
  const pods = await countPods(db, { runId });
  await pauseRun(db, runId, "user");
  await endPods(db, { runId }, STOPPED);
  return { runs, jobs: 0, pods };
}

/** Ends the pilot that an episode waits for, at the cost of the tokens that it has used. Returns false if there is none. */
export function stopPilot(db: Db, episodeId: string): Promise<boolean> {
  return db.$transaction(async (tx) => {
    const pilot = await tx.pilot.findFirst({ where: { episodeId, job: { status: UNFINISHED_JOB } } });
    if (!pilot) return false;
    const { jobId } = pilot;
    // The lease goes first, as its holder locks it before the job.
    await revokeLeases(tx, { key: leaseKey("trainJob", jobId) });
    const last = await tx.jobStep.findFirst({ where: { jobId }, orderBy: { step: "desc" } });
    const tokens = COLUMNS.jobStep.report.decode(last?.reportJson ?? null)?.metrics.usedTokens;
    return changeJob(tx, jobId, { status: "crashed", errors: [PILOT_STOPPED], tokens, finishedAt: new Date() });
  });
}
