import type { Files, JobConfig, JobStepReport, Method, Split } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import type { Job, JobStatus, Prisma } from "../generated/client.ts";
import { leaseKey, revokeLeases } from "./leases.ts";
import { taskIdOf } from "./task-ids.ts";

export const UNFINISHED_JOB: { in: JobStatus[] } = { in: ["queued", "training", "scoring"] };

export const isUnfinished = ({ status }: { status: JobStatus | null }): boolean =>
  status !== null && UNFINISHED_JOB.in.includes(status);

export const STARTED_JOB: { in: JobStatus[] } = { in: ["training", "scoring"] };

export interface NewJob
  extends Pick<Job, "seed" | "baseModels" | "trainer">,
    Partial<Pick<Job, "runId" | "fingerprint" | "datasetVersion" | "instance" | "gpuType" | "timeAllowed">>,
    Pick<Prisma.JobUncheckedCreateInput, "pilot" | "suiteReference" | "rescore"> {
  task: string;
  files: Files;
  config?: JobConfig;
  /** The items that its model is to be scored on. */
  split: Split;
}

/** Queues a job, and the eval of its model. */
export async function createJob(db: Tx, { task, files, config, split, ...job }: NewJob): Promise<string> {
  const taskId = await taskIdOf(db, task);
  const parsed = config && { configJson: COLUMNS.job.config.encode(config), baseModel: config.base_model };
  const data = {
    ...job,
    ...parsed,
    taskId,
    filesJson: COLUMNS.job.files.encode(files),
    evals: { create: { taskId, split } },
  };
  return (await db.job.create({ data, select: { id: true } })).id;
}

/** Queues it, unless the run has a job with its fingerprint. */
export async function createRunJob(
  tx: Tx,
  job: NewJob & { runId: string; fingerprint: string },
): Promise<{ jobId: string; isNew: boolean }> {
  const { runId, fingerprint } = job;
  // Two episodes may submit the same job at once.
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${runId + fingerprint}, 0))`;
  const twin = await tx.job.findUnique({ where: { runId_fingerprint: { runId, fingerprint } }, select: { id: true } });
  return { jobId: twin?.id ?? (await createJob(tx, job)), isNew: !twin };
}

export async function cancelHandWrittenJob(db: Tx, id: string): Promise<void> {
  const { count } = await db.job.updateMany({
    where: { id, runId: null, status: UNFINISHED_JOB },
    data: { status: "cancelled" },
  });
  if (count > 0) await revokeLeases(db, { key: leaseKey("trainJob", id) });
}

export type JobChange = Partial<Omit<Job, "id" | "baseModels" | `${string}Json`>> & {
  config?: JobConfig;
  errors?: string[];
};

/** Returns false, and changes nothing, if the job has ended. */
export async function changeJob(tx: Tx, id: string, { config, errors, ...change }: JobChange): Promise<boolean> {
  const configJson = config && COLUMNS.job.config.encode(config);
  const data = { ...change, configJson, errorsJson: errors && COLUMNS.job.errors.encode(errors) };
  return (await tx.job.updateMany({ where: { id, status: UNFINISHED_JOB }, data })).count === 1;
}

/** Jobs and evals that have begun go back to waiting for a node. Stored weights are not trained again. */
export async function requeue(tx: Tx, of: { runId: string } | { id: string }): Promise<void> {
  const change = { where: { ...of, status: STARTED_JOB }, data: { status: "queued" } } as const;
  await tx.job.updateMany(change);
  await tx.eval.updateMany(change);
}

/** Ends the jobs that are tied to a type of GPU which cannot be had. */
export async function errorJobsOn(tx: Tx, runId: string, gpuType: string, error: string): Promise<void> {
  const data = { status: "errored", errorsJson: COLUMNS.job.errors.encode([error]), finishedAt: new Date() } as const;
  await tx.job.updateMany({ where: { runId, gpuType, status: UNFINISHED_JOB }, data });
}

export async function deleteJobs(tx: Tx, jobs: Pick<Job, "id">[]): Promise<void> {
  await tx.job.deleteMany({ where: { id: { in: jobs.map(({ id }) => id) } } });
}

/** Returns whether the step is new. A job that is rejoined, or trained again, reports its steps again. */
export async function saveJobStep(tx: Tx, jobId: string, report: JobStepReport): Promise<boolean> {
  const key = { jobId, step: report.step };
  const reportJson = COLUMNS.jobStep.report.encode(report);
  const { count } = await tx.jobStep.createMany({ data: { ...key, reportJson }, skipDuplicates: true });
  if (count === 0) await tx.jobStep.updateMany({ where: key, data: { reportJson } });
  return count === 1;
}

export async function filesOf(db: Tx, id: string): Promise<Files> {
  return COLUMNS.job.files.decode(
    (await db.job.findUniqueOrThrow({ where: { id }, select: { filesJson: true } })).filesJson,
  );
}

/** The method of its first stage. Null until its job.toml has been read. */
export const methodOf = ({ configJson }: Pick<Job, "configJson">): Method | null =>
  COLUMNS.job.config.decode(configJson)?.stages[0].method ?? null;

export const errorsOf = ({ errorsJson }: Pick<Job, "errorsJson">): string[] => COLUMNS.job.errors.decode(errorsJson);

export async function logJob(db: Tx, jobId: string, text: string, isPrinted = false): Promise<void> {
  await db.jobLogEntry.createMany({ data: { jobId, isPrinted, textJson: COLUMNS.jobLogEntry.text.encode(text) } });
}
