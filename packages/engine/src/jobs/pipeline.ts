/** The job pipeline: train on a node, answer its calls from the sandbox, then score its model on the same node. */

import {
  isRefusal,
  type RuntimeClient,
  RuntimeRefusal,
  removeFromNode,
  trainerOf,
  trainOnNode,
} from "@trainwright/compute";
import {
  checkJobConfig,
  type Files,
  formatScore,
  type JobConfig,
  JobCrash,
  type JobStepReport,
  messageOf,
  plural,
  slowdownOf,
  TFIDF,
} from "@trainwright/core";
import {
  baselinesOfRun,
  COLUMNS,
  changeJob,
  type Job,
  type JobChange,
  LeaseLost,
  type Node,
  type ScoredJob,
  type StoredRun,
  saveBaseline,
  saveEvalOutcome,
  saveJobStep,
  saveModel,
  type Tx,
} from "@trainwright/db";
import { withJobEnvironment, withoutHeldOut } from "@trainwright/harness";
import { mistakesIn, type Task, talksBack, variantOfRun } from "@trainwright/tasks";
import type { Engine } from "../context.ts";
import { PaidCalls } from "../evals/paid-model.ts";
import { fetchModel, type Scored, Scorer, scoreLine, type Trained } from "../evals/scorer.ts";
import type { Holder } from "../work/leased-work.ts";
import type { JobClock } from "./clock.ts";
import { CHECKS, type EarlyStop, StoppedEarly } from "./early-stop.ts";
import { JobLog } from "./job-log.ts";
import { probeOnWorker } from "./probe.ts";
import { limitsOf, trainingJobOf } from "./training-job.ts";
import { trainingProgress } from "./training-progress.ts";

/** What a run's mode may change about how one of its jobs is handled. */
export interface JobTerms {
  /** For a job that earns no reward, and that measuring the untrained models would only delay. */
  skipsBaselines?: boolean;
  /** If the runtime refuses its model, the job ends and its run goes on. */
  failsAlone?: boolean;
  earlyStop?: EarlyStop;
}

interface JobContext extends JobTerms {
  engine: Engine;
  holder: Holder;
  runtime: RuntimeClient;
  node: Node;
  job: ScoredJob;
  files: Files;
  run: StoredRun | null;
  task: Task;
  /** With its own hidden items, whatever the job is scored on. */
  wholeTask: Task;
  clock: JobClock;
}

/** How a job ended, and its last line in the log. */
interface Outcome {
  change: JobChange;
  line?: string;
}

export const ended = (status: Job["status"], errors: string[] = []): JobChange => ({
  status,
  errors,
  finishedAt: new Date(),
});

export class Pipeline {
  private readonly log: JobLog;
  private readonly scorer: Scorer;
  /** Weights that the node kept on the way, by step. */
  private readonly points = new Map<number, string>();
  private usedTokens: number | undefined;

  constructor(private readonly context: JobContext) {
    const { engine, holder, job } = context;
    const paid = new PaidCalls(engine, holder, { runId: job.runId, jobId: job.id });
    this.log = new JobLog(job.id);
    this.scorer = new Scorer({ ...context, split: job.split, paid, progress: holder.progress });
  }

  run(): Promise<void> {
    return this.probeAndTrain().catch((error: unknown) => {
      if (!this.context.failsAlone || !(error instanceof RuntimeRefusal)) throw error;
      return this.save(ended("errored", [error.message]), error.message);
    });
  }

  private async probeAndTrain(): Promise<void> {
    const { engine, holder, runtime, job, files, task, node } = this.context;
    // An agent's job was probed in its episode.
    const isUnprobed = job.episodeId === null && job.status === "queued";
    const errors = isUnprobed ? await probeOnWorker(engine, holder, task, files) : [];
    if (errors.length > 0) return this.save(ended("invalid", errors));
    const stored = COLUMNS.job.config.decode(job.configJson);
    const config = stored ? { ok: true as const, value: stored } : checkJobConfig(files, task.limits);
    if (!config.ok) return this.save(ended("errored", config.errors));

    const { base_model: baseModel, stages } = config.value;
    const device = node.gpuType ?? node.device;
    const { datasetVersion, limits } = task;
    const begun = { config: config.value, baseModel, device, datasetVersion, tokenLimit: limits.maxJobTokens };
    const how = `by ${stages.map(({ method }) => method).join(", then ")}${trainerOf(job).credit}`;
    if (!this.context.skipsBaselines && stages[0].method !== "classify") await this.setBaselines(baseModel);
    if (job.weightsDigest) await this.save({ ...begun, status: "scoring" });
    else
      await this.save(
        { ...begun, status: "training" },
        `Training ${baseModel} ${how} on ${device}, with seed ${job.seed}.`,
      );

    const working = job.weightsDigest
      ? this.resumeScoring(this.modelOf(config.value, job.weightsDigest))
      : this.trainAndScore(config.value);
    const { change, line } = await working.catch(async (error: unknown): Promise<Outcome> => {
      if (error instanceof JobCrash)
        return {
          change: { ...ended("crashed", [error.message]), tokens: this.usedTokens },
          line: `Crashed: ${error.message}`,
        };
      if (error instanceof StoppedEarly || isRefusal(error, "out_of_time"))
        return { change: ended("cancelled", [messageOf(error)]), line: messageOf(error) };
      await holder.write((tx) => this.log.write(tx, `Interrupted, through no fault of the job's: ${messageOf(error)}`));
      throw error;
    });
    await Promise.all([this.save(change, line), removeFromNode(runtime, job.id)]);
  }

  private modelOf({ base_model, stages }: JobConfig, digest: string): Trained {
    return { baseModel: base_model, method: stages[0].method, digest, trainer: this.context.job.trainer };
  }

  /** A job uses its run's baselines if it is scored on the same items, which a pilot may not be, and an instance is not. */
  private async setBaselines(baseModel: string): Promise<void> {
    const { engine, holder, job, task, run } = this.context;
    const isOnRunsItems = run && variantOfRun(run.config).split === job.split && job.instance === null;
    const ofRun = isOnRunsItems ? (await baselinesOfRun(engine.db, run.id)).get(task.name) : undefined;
    const untrained = ofRun ?? (await this.scorer.everyUntrained());
    const own = untrained.find((each) => each.baseModel === baseModel);
    const [best] = untrained.toSorted((a, b) => b.score - a.score);
    await holder.write(async (tx) => {
      if (own) await saveBaseline(tx, job.evalId, "untrained", own.evalId);
      if (best && best !== own) await saveBaseline(tx, job.evalId, "bestUntrained", best.evalId);
    });
  }

  private async trainAndScore(config: JobConfig): Promise<Outcome> {
    const { engine, holder, runtime, job, task, node } = this.context;
    // A slower card gets more time, and its seconds count for less. A job that is tied to a card is timed as it is.
    const where = { trainer: job.trainer };
    const results = node.gpuType && !job.gpuType ? await engine.db.gpuResult.findMany({ where }) : [];
    const slowdown = slowdownOf(results, node.gpuType, config.base_model);
    if (config.base_model !== TFIDF) await fetchModel(runtime, config.base_model, holder.progress);
    const { seconds, tokens } = limitsOf(job, task);
    const { weightsDigest, trainSeconds } = await this.train(config, seconds * slowdown, tokens);

    const last = this.modelOf(config, weightsDigest);
    if (this.points.size > 0) {
      const { digest, result } = await this.bestPoint(last);
      await this.keep(digest, trainSeconds, slowdown);
      return this.finish(result);
    }

    // The eval keeps the node busy while its weights are fetched.
    const [scored, kept] = await Promise.allSettled([
      this.score(last),
      this.keep(weightsDigest, trainSeconds, slowdown),
    ]);
    if (kept.status === "rejected") throw kept.reason;
    if (scored.status === "rejected") throw scored.reason;
    return this.finish(scored.value);
  }

  private score(model: Trained): Promise<Scored> {
    return this.scorer.trained(model, "the trained model", { seconds: this.context.clock.evalSeconds });
  }

  /** Scores earlier steps' weights on the same items, latest first, while there is time. A tie goes to the later. */
  private async bestPoint(last: Trained): Promise<{ digest: string; result: Scored }> {
    let best = { digest: last.digest, result: await this.score(last) };
    const { items, seconds, score } = best.result;
    const lines = [`At its end it scores ${formatScore(score)}.`];
    for (const [step, digest] of [...this.points].reverse()) {
      if (best.result.score === 1 || Number(this.context.clock.evalSeconds) < Number(seconds)) break;
      const result = await this.scorer.trained({ ...last, digest }, `the model of step ${step}`, {
        count: items.length,
      });
      lines.push(`After step ${step} it scores ${formatScore(result.score)}.`);
      if (result.score > best.result.score) best = { digest, result };
    }
    await this.save({ status: "training" }, `${lines.join(" ")} The best is kept.`);
    return best;
  }

  private async train(config: JobConfig, timeLimitSeconds: number, tokenLimit?: number) {
    const { engine, runtime, job, files, task, clock, earlyStop: stop } = this.context;
    const [{ seed }, pointEvery] = [job, task.labelled?.jobs.pointEvery];
    const showSteps = trainingProgress(this.context.holder.progress, config);
    showSteps(0);
    return withJobEnvironment(
      engine.sandbox,
      {
        task,
        files,
        seed,
        methods: config.stages.map(({ method }) => method),
        onPrint: (text) => this.log.print(text),
      },
      async (unfiltered) => {
        const environment = withoutHeldOut(unfiltered, task);
        return trainOnNode(
          runtime,
          {
            ...trainingJobOf(job, task, config, timeLimitSeconds),
            talks: await talksBack(unfiltered, task),
            tokenLimit,
            stepLimit: job.stopAfter ?? undefined,
            fit: clock.fit(pointEvery, stop && CHECKS.shares),
          },
          {
            graceSeconds: engine.pool.settings.timing.hang,
            answer: (calls) => environment(calls, timeLimitSeconds),
            onStep: async (report) => {
              const { step, metrics, weights: digest, check } = report;
              showSteps(step, metrics.plannedSteps);
              if (digest && step % Number(pointEvery) === 0) this.points.set(step, digest);
              this.usedTokens = metrics.usedTokens;
              await this.saveStep(report);
              if (!digest || !check) return;
              await stop?.check(check, () =>
                this.scorer.trained(this.modelOf(config, digest), `the model of step ${step}`, { count: CHECKS.items }),
              );
            },
          },
        );
      },
    );
  }

  private async keep(weightsDigest: string, seconds: number, slowdown: number): Promise<void> {
    await this.context.runtime.storeWeights(weightsDigest);
    const [trainSeconds, tokens] = [seconds / slowdown, this.usedTokens];
    const scaled = slowdown === 1 ? "" : `, which counts as ${formatScore(trainSeconds, 1)} s on the fastest GPU`;
    await this.save(
      { status: "scoring", trainSeconds, tokens },
      `Trained for ${formatScore(seconds, 1)} s${scaled}${tokens ? `, on ${plural(tokens, "token")}` : ""}.`,
      (tx) => saveModel(tx, this.context.job.id, weightsDigest),
    );
  }

  /** For a job that was interrupted after its weights were stored. */
  private async resumeScoring(model: Trained): Promise<Outcome> {
    const { engine, job } = this.context;
    const isScored = await engine.db.eval.count({ where: { id: job.evalId, score: { not: null } } });
    return this.finish(isScored ? undefined : await this.score(model));
  }

  private async finish(result?: Scored): Promise<Outcome> {
    const { holder, job, task, wholeTask } = this.context;
    if (result) {
      const mistakes =
        job.split === "selection" ? mistakesIn(result.scored, wholeTask.hiddenItems(), job.seed) : undefined;
      await holder.write((tx) => saveEvalOutcome(tx, job.evalId, { ...result, mistakes }));
    }
    // A judge would have to be paid to score the majority answer.
    const majority = job.split === "hidden" && task.scorer.kind !== "judge" && (await this.scorer.majority());
    if (majority) await holder.write((tx) => saveBaseline(tx, job.evalId, "majority", majority));
    return { change: ended("succeeded"), line: result && scoreLine(result, job.split) };
  }

  private async saveStep(report: JobStepReport): Promise<void> {
    await this.context.holder.write(async (tx) => {
      if (await saveJobStep(tx, this.context.job.id, report)) this.context.holder.markProgress();
      await this.log.write(tx);
    });
    await this.context.engine.bus.live.publish(`job:${this.context.job.id}`);
  }

  private async save(change: JobChange, line?: string, alongside?: (tx: Tx) => Promise<void>): Promise<void> {
    const { id, runId } = this.context.job;
    await this.context.holder.write(async (tx) => {
      if (!(await changeJob(tx, id, change))) throw new LeaseLost(`Job ${id} was cancelled`);
      await alongside?.(tx);
      await this.log.write(tx, line);
    });
    await this.context.engine.bus.live.publish(`job:${id}`, ...(runId ? [`run:${runId}` as const] : []));
  }
}
