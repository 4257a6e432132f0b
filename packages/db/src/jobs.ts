import type { Files, JobStepReport } from "@trainwright/core";
import type { Tx } from "./client.ts";
import type { JobStatus } from "./generated/client.ts";
import { found } from "./not-found.ts";

export const UNFINISHED_JOB: { in: JobStatus[] } = { in: ["queued", "training", "scoring"] };

export async function createHandWrittenJob(db: Tx, task: string, files: Files, seed: number): Promise<string> {
  return (await db.job.create({ data: { task, filesJson: JSON.stringify(files), seed } })).id;
}

export async function cancelHandWrittenJob(db: Tx, id: string): Promise<void> {
  await db.job.updateMany({ where: { id, runId: null, status: UNFINISHED_JOB }, data: { status: "cancelled" } });
}

export async function viewJob(db: Tx, id: string) {
  const row = await db.job.findUnique({ where: { id }, include: { steps: { orderBy: { step: "asc" } } } });
  const job = found(row, `job "${id}"`);
  const { task, status, baseModel, trainSeconds, pre, bestPre, post } = job;
  return {
    jobId: id,
    task,
    status,
    isFinished: !UNFINISHED_JOB.in.includes(status),
    baseModel,
    trainSeconds,
    pre,
    bestPre,
    post,
    errors: JSON.parse(job.errorsJson) as string[],
    steps: job.steps.map((step): JobStepReport => JSON.parse(step.reportJson)),
  };
}
