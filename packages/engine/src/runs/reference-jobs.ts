import { deleteJobs, errorsOf, findJobs, pauseRun, type ScoredJob, type StoredRun, type Tx } from "@trainwright/db";

/** The jobs that a run trains to have something to compare with. Null if one failed, which pauses the run. */
export async function referenceJobsOf(
  tx: Tx,
  run: StoredRun,
  which: { instance?: { in: number[] } } = {},
): Promise<ScoredJob[] | null> {
  const jobs = await findJobs(tx, { runId: run.id, suiteReference: { isNot: null }, ...which });
  const failed = jobs.filter(({ status }) => status === "errored" || status === "invalid");
  if (!failed[0]) return jobs;
  // With the jobs gone, resuming the run makes them again.
  await deleteJobs(tx, failed);
  await pauseRun(tx, run.id, "fault", `The reference job could not be trained. ${errorsOf(failed[0]).join(" ")}`);
  return null;
}
