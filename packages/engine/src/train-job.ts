/** The job pipeline: train on a node, answer its calls from the sandbox, then score it on the hidden eval. */
import { type RuntimeClient, removeFromNode, trainOnNode } from "@trainwright/compute";
import { checkJobConfig, type Files, type JobConfig, JobCrash, toolSchemas } from "@trainwright/core";
import { type Job, LeaseLost, loadRun, type Tx, UNFINISHED_JOB } from "@trainwright/db";
import { probeJob, withJobEnvironment } from "@trainwright/harness";
import { findTask, greedyModel, scoreHidden, type Task, variantOf } from "@trainwright/tasks";
import { baselinesFor } from "./baselines.ts";
import type { Engine } from "./context.ts";
import { type Holder, leaseKey, runLeased } from "./leased-work.ts";
import { dispatch, onHeldNode } from "./nodes.ts";

type JobChange = Partial<Omit<Job, "id" | "baseModels">>;

const ended = (status: Job["status"], errors: string[] = []): JobChange => ({
  status,
  errorsJson: JSON.stringify(errors),
  finishedAt: new Date(),
});

async function changeJob(tx: Tx, id: string, data: JobChange): Promise<boolean> {
  return (await tx.job.updateMany({ where: { id, status: UNFINISHED_JOB }, data })).count === 1;
}

export async function trainJob(engine: Engine, id: string): Promise<void> {
  const { db, bus } = engine;
  const row = await db.job.findUnique({ where: { id }, select: { runId: true } });
  if (!row) return;
  const { runId } = row;
  await runLeased(engine, {
    key: leaseKey("trainJob", id),
    runId,
    async perform(holder) {
      const job = await db.job.findFirst({ where: { id, status: UNFINISHED_JOB } });
      if (!job) return;
      const task = variantOf(await findTask(db, job.task), job);
      await onHeldNode(engine, holder, { runId, jobId: id }, (node, device) =>
        new Pipeline(engine, holder, node, job, task).run(device),
      );
    },
    giveUp: (tx, reason) => changeJob(tx, id, { ...ended("errored", [reason]), fingerprint: null }),
  });
  await dispatch(engine);
  await bus.live.publish(`job:${id}`);
  if (runId) await bus.queues.enqueue("advanceRun", runId);
}

class Pipeline {
  private readonly files: Files;

  constructor(
    private readonly engine: Engine,
    private readonly holder: Holder,
    private readonly node: RuntimeClient,
    private readonly job: Job,
    private readonly task: Task,
  ) {
    this.files = JSON.parse(job.filesJson);
  }

  async run(device: string): Promise<void> {
    const { engine, node, job, task, files } = this;
    const isUnprobed = (job.runId === null || job.role === "reference") && job.status === "queued";
    const errors = isUnprobed ? await probeJob(engine.sandbox, task, files) : [];
    if (errors.length > 0) return this.save(ended("invalid", errors));
    const config = checkJobConfig(files, task.limits);
    if (!config.ok) return this.save(ended("errored", config.errors));

    const baseModel = config.value.base_model;
    const status = job.weightsDigest ? "scoring" : "training";
    await this.save({ status, baseModel, device, ...(await this.baselines(baseModel)) });
    try {
      const digest = job.weightsDigest ?? (await this.train(config.value));
      const model = greedyModel(task, node.chatEndpoint(baseModel, digest), node.signal);
      const { score, cutOffShare, confusion } = await node.withWeights(digest, () => scoreHidden(task, model));
      const confusionJson = confusion && JSON.stringify(confusion);
      await this.save({ ...ended("succeeded"), post: score, postCutOff: cutOffShare, confusionJson });
    } catch (error) {
      if (!(error instanceof JobCrash)) throw error;
      await this.save(ended("crashed", [error.message]));
    }
    await removeFromNode(node, job.id);
  }

  private async baselines(baseModel: string): Promise<JobChange> {
    const { engine, node, job, task } = this;
    const isOfRun = job.runId !== null && job.role !== "result";
    const ofRun = isOfRun ? (await loadRun(engine.db, String(job.runId))).baselines?.[task.name] : undefined;
    const scores = ofRun ?? (await baselinesFor(engine.db, node, task));
    const [own, best] = [scores[baseModel], Object.values(scores).sort((a, b) => b.score - a.score)[0]];
    return { pre: own?.score, preCutOff: own?.cutOffShare, bestPre: best?.score, bestPreCutOff: best?.cutOffShare };
  }

  private async train(config: JobConfig): Promise<string> {
    const { engine, node, job, task, files } = this;
    const { maxContextTokens, timeLimitSeconds } = task.limits;
    const { systemPrompt, thinking } = task;
    const { id, seed } = job;
    const tools = toolSchemas(task.tools);
    const spec = { id, config, seed, systemPrompt, tools, thinking, maxContextTokens, timeLimitSeconds };
    const trained = await withJobEnvironment(engine.sandbox, { task, files, seed }, (environment) =>
      trainOnNode(node, spec, {
        answer: (calls) => environment(calls, timeLimitSeconds),
        onStep: async (report) => {
          const data = { jobId: id, step: report.step, reportJson: JSON.stringify(report) };
          const where = { jobId_step: { jobId: id, step: report.step } };
          await this.holder.write((tx) => tx.jobStep.upsert({ where, create: data, update: data }));
          await engine.bus.live.publish(`job:${id}`);
        },
      }),
    );
    await this.save({ status: "scoring", ...trained });
    return trained.weightsDigest;
  }

  private async save(change: JobChange): Promise<void> {
    const { id, runId } = this.job;
    if (!(await this.holder.write((tx) => changeJob(tx, id, change)))) throw new LeaseLost(`Job ${id} was cancelled`);
    await this.engine.bus.live.publish(`job:${id}`, ...(runId ? [`run:${runId}` as const] : []));
  }
}
