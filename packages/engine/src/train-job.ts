/** The job pipeline: train on a node, answer its calls from the sandbox, then score it on the hidden eval. */
import { type RuntimeClient, removeFromNode, serveWithVllm, trainOnNode } from "@trainwright/compute";
import {
  checkJobConfig,
  type Files,
  formatEval,
  formatScore,
  type JobConfig,
  JobCrash,
  messageOf,
  primeRlToml,
  slowdownOf,
  toolSchemas,
} from "@trainwright/core";
import { type Job, LeaseLost, loadRun, type Node, type Tx, UNFINISHED_JOB } from "@trainwright/db";
import { probeJob, withJobEnvironment } from "@trainwright/harness";
import { findTask, greedyModel, scoreHidden, type Task, variantOf } from "@trainwright/tasks";
import { baselineOf, baselinesFor } from "./baselines.ts";
import type { Engine } from "./context.ts";
import { dispatch, onHeldNode } from "./dispatch.ts";
import { JobLog } from "./job-log.ts";
import { type Holder, leaseKey, runLeased } from "./leased-work.ts";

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
      await onHeldNode(engine, holder, { runId, seconds: task.limits.timeLimitSeconds }, (runtime, node) =>
        new Pipeline(engine, holder, runtime, job, task).run(node),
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
  private readonly log: JobLog;

  constructor(
    private readonly engine: Engine,
    private readonly holder: Holder,
    private readonly node: RuntimeClient,
    private readonly job: Job,
    private readonly task: Task,
  ) {
    this.files = JSON.parse(job.filesJson);
    this.log = new JobLog(holder, job.id);
  }

  async run(place: Node): Promise<void> {
    const device = place.gpuType ?? place.device;
    const { engine, node, job, task, files } = this;
    // An agent's job was probed in its episode, and a result is a copy of a job that trained.
    const isUnprobed = (job.runId === null || job.role === "reference") && job.status === "queued";
    const errors = isUnprobed ? await probeJob(engine.sandbox, task, files) : [];
    if (errors.length > 0) return this.save(ended("invalid", errors));
    const config = checkJobConfig(files, task.limits);
    if (!config.ok) return this.save(ended("errored", config.errors));

    const baseModel = config.value.base_model;
    const status = job.weightsDigest ? "scoring" : "training";
    await this.save({ status, baseModel, device, ...(await this.baselines(baseModel)) });
    try {
      await this.score(baseModel, job.weightsDigest ?? (await this.train(config.value, place)));
    } catch (error) {
      const isCrash = error instanceof JobCrash;
      await this.log.write(
        isCrash ? `Crashed: ${error.message}` : `Interrupted, through no fault of the job's: ${messageOf(error)}`,
      );
      if (!isCrash) throw error;
      await this.save(ended("crashed", [error.message]));
    }
    await removeFromNode(node, job.id);
  }

  private async baselines(baseModel: string): Promise<JobChange> {
    const { engine, node, job, task } = this;
    // A run's baselines are for its own items, which for a result are not the hidden ones.
    const isOfRun = job.runId !== null && job.role !== "result";
    const ofRun = isOfRun ? (await loadRun(engine.db, String(job.runId))).baselines?.[task.name] : undefined;
    const scores = ofRun ?? (await baselinesFor(engine.db, node, task));
    const [own, best] = [scores[baseModel], Object.values(scores).sort((a, b) => b.score - a.score)[0]];
    return { pre: own?.score, preCutOff: own?.cutOffShare, bestPre: best?.score, bestPreCutOff: best?.cutOffShare };
  }

  private async score(baseModel: string, digest: string): Promise<void> {
    const { engine, node, task, job } = this;
    const before = (await baselineOf(engine.db, node, task, baseModel)).marks;
    if (job.trainer === "prime-rl")
      await node.withWeights(digest, () => serveWithVllm(node, digest, task.limits.maxContextTokens));
    const model = greedyModel(task, node.chatEndpoint(baseModel, digest));
    const { score, cutOffShare, marks, confusion } = await node.withWeights(digest, () => scoreHidden(task, model));
    const turnedTo = (mark: string) => [...marks].filter((each, item) => each === mark && before[item] !== mark).length;
    await this.log.write(`Scored ${formatEval(score, cutOffShare)} on ${marks.length} ${job.split} items.`);
    await this.save({
      ...ended("succeeded"),
      post: score,
      postCutOff: cutOffShare,
      confusionJson: confusion && JSON.stringify(confusion),
      itemCount: marks.length,
      itemsGained: turnedTo("1"),
      itemsLost: turnedTo("0"),
    });
  }

  private async train(config: JobConfig, { gpuType, device }: Node): Promise<string> {
    const { engine, node, job, task, files, log } = this;
    const { id, seed, trainer } = job;
    const how = `by ${config.train.method}${trainer === "prime-rl" ? ", with prime-rl," : ""}`;
    await log.write(`Training ${config.base_model} ${how} on ${gpuType ?? device}, with seed ${seed}.`);
    // A slower card gets more time, and its seconds count for less. A benchmark's own job is timed as it is.
    const results = gpuType && !job.gpuType ? await engine.db.gpuResult.findMany({ where: { trainer } }) : [];
    const slowdown = slowdownOf(results, gpuType, config.base_model);
    const timeLimitSeconds = task.limits.timeLimitSeconds * slowdown;
    const setting = { seed, thinking: task.thinking, maxContextTokens: task.limits.maxContextTokens };
    const spec = {
      ...{ id, config, ...setting, timeLimitSeconds, systemPrompt: task.systemPrompt, tools: toolSchemas(task.tools) },
      primeRlToml: trainer === "prime-rl" ? primeRlToml(config, setting) : undefined,
    };
    const trained = await withJobEnvironment(
      engine.sandbox,
      { task, files, seed, onPrint: (text) => log.print(text) },
      (environment) =>
        trainOnNode(node, spec, {
          answer: (calls) => environment(calls, timeLimitSeconds),
          onStep: async (report) => {
            const data = { jobId: id, step: report.step, reportJson: JSON.stringify(report) };
            const where = { jobId_step: { jobId: id, step: report.step } };
            await this.holder.write((tx) => tx.jobStep.upsert({ where, create: data, update: data }));
            await log.flush();
            await engine.bus.live.publish(`job:${id}`);
          },
        }),
    );
    const trainSeconds = trained.trainSeconds / slowdown;
    await this.save({ status: "scoring", ...trained, trainSeconds });
    const scaled = slowdown === 1 ? "" : `, which counts as ${formatScore(trainSeconds, 1)} s on the fastest GPU`;
    await log.write(`Trained for ${formatScore(trained.trainSeconds, 1)} s${scaled}.`);
    return trained.weightsDigest;
  }

  private async save(change: JobChange): Promise<void> {
    const { id, runId } = this.job;
    if (!(await this.holder.write((tx) => changeJob(tx, id, change)))) throw new LeaseLost(`Job ${id} was cancelled`);
    await this.engine.bus.live.publish(`job:${id}`, ...(runId ? [`run:${runId}` as const] : []));
  }
}
