/** Mode evaluate: the agent plays. In a suite, the reference job is also trained, unless an earlier run has done so. */
import { playsInstances } from "@trainwright/core";
import { isUnfinished, referencesOf, type StoredRun, saveReferences, type Tx } from "@trainwright/db";
import { loadForRun } from "@trainwright/tasks";
import { submitJob } from "../../jobs/submit-job.ts";
import { playGroups } from "../play-groups.ts";
import { referenceJobsOf } from "../reference-jobs.ts";
import { type DueWork, type ModeLoop, NO_WORK } from "./mode.ts";

export const evaluate: ModeLoop = { advance };

async function advance(tx: Tx, run: StoredRun): Promise<DueWork | "done"> {
  const due = await playGroups(tx, run);
  const isMeasured =
    !run.config.suite || playsInstances(run.config) || (await measureReferences(tx, run, due === "done"));
  return due === "done" && !isMeasured ? NO_WORK : due;
}

/** Returns whether all are measured. While the agent plays they go one at a time, so as not to hold up its pilots. */
async function measureReferences(tx: Tx, run: StoredRun, isAgentDone: boolean): Promise<boolean> {
  const jobs = await referenceJobsOf(tx, run);
  if (!jobs) return false;
  await saveReferences(
    tx,
    run,
    jobs.filter((job) => !isUnfinished(job)),
  );

  const isTraining = jobs.some(isUnfinished);
  const lacking = (await referencesOf(tx, run)).filter(
    ({ task, repeat, result }) => !result && !jobs.some((job) => job.task === task && job.repeat === repeat),
  );
  for (const { task: name, repeat } of isAgentDone ? lacking : lacking.slice(0, isTraining ? 0 : 1)) {
    const task = await loadForRun(tx, name, run.config);
    await submitJob(tx, run, task, task.referenceJob, { isReference: true, repeat });
  }
  return lacking.length === 0 && !isTraining;
}
