import { hasInstances, meanInterval, trainingRewardRose } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import { errorsOf, filesOf, isUnfinished, methodOf } from "../store/jobs.ts";
import { isOfSearch } from "../store/rescores.ts";
import { taskIdOf } from "../store/task-ids.ts";
import { viewEvals } from "./evals.ts";
import { findJobs, loadJob, type ScoredJob } from "./scored-jobs.ts";

const LISTED_MODELS = 100;

export async function viewJobLog(db: Tx, jobId: string) {
  const entries = await db.jobLogEntry.findMany({ where: { jobId }, orderBy: { id: "asc" } });
  return entries.map(({ id, isPrinted, textJson, createdAt }) => {
    return { id, isPrinted, text: COLUMNS.jobLogEntry.text.decode(textJson), at: createdAt.toISOString() };
  });
}

function summaryOf(job: ScoredJob) {
  const { id, configJson, errorsJson, fingerprint, evalId, labLimit, timeAllowed, placedAt, finishedAt, ...shown } =
    job;
  return {
    jobId: id,
    ...shown,
    createdAt: job.createdAt.toISOString(),
    method: methodOf(job),
    isFinished: !isUnfinished(job),
    errors: errorsOf(job),
  };
}

export async function viewJob(db: Tx, id: string) {
  const job = await loadJob(db, id);
  const { errors, ...evals } = await viewEvals(db, job.evalId);
  const rows = await db.jobStep.findMany({ where: { jobId: id }, orderBy: { step: "asc" } });
  const steps = rows.map((step) => COLUMNS.jobStep.report.decode(step.reportJson));
  return {
    ...summaryOf(job),
    ...evals,
    errors: [...errorsOf(job), ...errors],
    /** Its training reward rose, and its hidden score did not. */
    isSuspect: Number(evals.change?.low) <= 0 && trainingRewardRose(steps),
    canRescore: job.status === "succeeded" && !isOfSearch(job) && job.origin !== "repeat" && !hasInstances(job.task),
    files: await filesOf(db, id),
    steps,
  };
}

/** The same job, trained again with other seeds and scored on other items. */
export async function viewRescores(db: Tx, originalId: string) {
  const jobs = await findJobs(db, { rescore: { originalId } });
  return { jobs: jobs.map(summaryOf), ...meanInterval(jobs.flatMap(({ post }) => post ?? [])) };
}

/** Oldest first. With no run, they are the jobs written by hand, and those of models that have outlived their runs. */
export async function viewJobsOfRun(db: Tx, runId: string | null) {
  return (await findJobs(db, { runId }, runId === null ? "last" : "first")).map(summaryOf);
}

/** The models of a task that have a hidden score and can still be used, newest first. */
export async function viewModelsOfTask(db: Tx, task: string) {
  const evals = { some: { split: "hidden", score: { not: null } } } as const;
  const where = { taskId: await taskIdOf(db, task), status: "succeeded", model: { isNot: null }, evals } as const;
  const jobs = (await findJobs(db, where, "last")).filter(({ split }) => split === "hidden");
  return jobs.reverse().slice(0, LISTED_MODELS).map(summaryOf);
}

/** The model that each of these runs has chosen, if it has. */
export async function resultsOfRuns(db: Tx, runIds: string[]) {
  const jobs = await findJobs(db, { evals: { some: { runId: { in: runIds }, status: "succeeded" } } }, "last");
  return new Map(
    jobs.map((job) => [job.runId, { jobId: job.id, method: methodOf(job), baseModel: job.baseModel, score: job.post }]),
  );
}
