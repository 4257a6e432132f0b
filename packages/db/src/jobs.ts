import type { Confusion, Files, JobStepReport } from "@trainwright/core";
import type { Tx } from "./client.ts";
import type { Job, JobStatus } from "./generated/client.ts";
import { found } from "./not-found.ts";

export const UNFINISHED_JOB: { in: JobStatus[] } = { in: ["queued", "training", "scoring"] };

interface HandWrittenJob {
  task: string;
  files: Files;
  seed: number;
  baseModels: string[];
}

export async function createHandWrittenJob(db: Tx, { files, ...job }: HandWrittenJob): Promise<string> {
  return (await db.job.create({ data: { ...job, filesJson: JSON.stringify(files) } })).id;
}

export async function cancelHandWrittenJob(db: Tx, id: string): Promise<void> {
  await db.job.updateMany({ where: { id, runId: null, status: UNFINISHED_JOB }, data: { status: "cancelled" } });
}

function summaryOf({ id, errorsJson, weightsDigest, ...job }: Job) {
  const { runId, task, role, split, status, baseModel, device, trainSeconds } = job;
  const { pre, bestPre, post, preCutOff, bestPreCutOff, postCutOff } = job;
  return {
    jobId: id,
    ...{ runId, task, role, split, status, baseModel, device, trainSeconds },
    ...{ pre, bestPre, post, preCutOff, bestPreCutOff, postCutOff },
    isFinished: !UNFINISHED_JOB.in.includes(status),
    weightsDigest,
    errors: JSON.parse(errorsJson) as string[],
  };
}

export async function viewJob(db: Tx, id: string) {
  const row = await db.job.findUnique({ where: { id }, include: { steps: { orderBy: { step: "asc" } } } });
  const job = found(row, `job "${id}"`);
  return {
    ...summaryOf(job),
    files: JSON.parse(job.filesJson) as Files,
    confusion: job.confusionJson === null ? null : (JSON.parse(job.confusionJson) as Confusion),
    steps: job.steps.map((step): JobStepReport => JSON.parse(step.reportJson)),
  };
}

/** A run's jobs, oldest first, each with the episode that first submitted it. */
export async function viewJobsOfRun(db: Tx, runId: string) {
  const episodes = { where: { sharesJob: false }, select: { id: true } };
  const jobs = await db.job.findMany({ where: { runId }, orderBy: { createdAt: "asc" }, include: { episodes } });
  return jobs.map((job) => ({ ...summaryOf(job), episodeId: job.episodes[0]?.id ?? null }));
}
