/** How many pods a run has a use for, and how many its study leaves it. */
import { learnsPlaybook, MAIN_MODES, podsAtPeak, rentsNodes, sharePods } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { UNFINISHED_EPISODE } from "../store/episodes.ts";
import { UNFINISHED_JOB } from "../store/jobs.ts";
import type { StoredRun } from "../store/runs.ts";
import { loadStudy } from "../store/studies.ts";

/** The most jobs that a run can still have unfinished at once. Infinite if its mode makes jobs of its own, or its learner groups. */
export async function mostJobsLeft(db: Tx, { id: runId, config }: StoredRun): Promise<number> {
  if (!MAIN_MODES.includes(config.mode) || learnsPlaybook(config)) return Number.POSITIVE_INFINITY;
  const { steps, groupsPerStep, groupSize } = config;
  const started = await db.group.count({ where: { runId, isHeldOut: false } });
  // The held-out groups of the first checkpoint are played again on the last.
  const heldOut = await db.group.count({ where: { runId, isHeldOut: true, checkpoint: 0 } });
  const isLastStarted = (await db.group.count({ where: { runId, isHeldOut: true, checkpoint: steps } })) > 0;
  const unstarted = steps * groupsPerStep - started + (isLastStarted ? 0 : heldOut);
  const unsubmitted = await db.episode.count({ where: { runId, status: UNFINISHED_EPISODE, jobId: null } });
  return unstarted * groupSize + unsubmitted + (await db.job.count({ where: { runId, status: UNFINISHED_JOB } }));
}

export interface StudyPods {
  /** For all of its runs together. If its arms differ in this, it is the largest. */
  maxPods: number;
  /** By the id of each run that is running on pods. */
  shares: Map<string, number>;
}

export async function podsOfStudy(db: Tx, studyId: string): Promise<StudyPods> {
  const renting = (await loadStudy(db, studyId)).runs.filter(({ config }) => rentsNodes(config));
  const running = renting.filter(({ status }) => status === "running");
  const wanted: number[] = [];
  for (const run of running) {
    const left = run.preparedAt ? await mostJobsLeft(db, run) : Number.POSITIVE_INFINITY;
    wanted.push(Math.min(podsAtPeak(run.config), left));
  }
  const maxPods = Math.max(0, ...renting.map(({ config }) => config.nodes.maxPods));
  const shares = sharePods(maxPods, wanted);
  return { maxPods, shares: new Map(running.map(({ id }, turn) => [id, Number(shares[turn])])) };
}
