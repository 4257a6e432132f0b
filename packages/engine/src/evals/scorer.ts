/** Scores subjects on one split of a task, with a node's runtime. */
import { type RuntimeClient, trainerOf } from "@trainwright/compute";
import {
  type ApiModel,
  formatEval,
  modelNameOf,
  plural,
  type Split,
  timeCostUsd,
  toolSchemas,
} from "@trainwright/core";
import {
  createBaselineEval,
  type Db,
  digestOf,
  type EvalOutcome,
  findReusableEval,
  type Untrained,
} from "@trainwright/db";
import { environmentsIn, type Sandbox } from "@trainwright/harness";
import {
  type Ask,
  type EvalOptions,
  type EvalResult,
  greedyModel,
  type PlayTaskset,
  scoreHidden,
  type Task,
} from "@trainwright/tasks";
import type { ProgressMeter } from "../work/progress.ts";
import type { PaidCalls } from "./paid-model.ts";

export interface ScorerContext {
  engine: { db: Db; sandbox: Sandbox; verifiers?: PlayTaskset };
  runtime: RuntimeClient;
  node: { priceUsdPerHour: number | null };
  /** With the items of `split` as its hidden items. */
  task: Task;
  split: Split;
  paid?: PaidCalls;
  progress?: ProgressMeter;
}

export interface Trained {
  baseModel: string;
  method: string;
  digest: string;
  trainer: string;
}

export type Sample = Pick<EvalOptions, "count" | "seconds">;
export type Scored = EvalResult & EvalOutcome;

/** Has the node download the model if it is new, and returns its revision. */
export function fetchModel(runtime: RuntimeClient, model: string, progress?: ProgressMeter): Promise<string> {
  progress?.phase("loading", model)(0, 0);
  return runtime.revisionOf(model, progress?.phase("downloading", model));
}

/** For a job's log. */
export function scoreLine({ score, cutOffShare, scored }: EvalResult, split: Split): string {
  const broken = scored.filter(({ error }) => error).length;
  const breakage = broken ? ` The task's own code failed on ${plural(broken, "item")}, which count as wrong.` : "";
  return `Scored ${formatEval(score, cutOffShare)} on ${scored.length} ${split} items.${breakage}`;
}

export class Scorer {
  constructor(private readonly context: ScorerContext) {}

  /** `subject` is what the progress line calls the model. */
  async trained(model: Trained, subject: string, sample: Sample = {}): Promise<Scored> {
    const { runtime, task, progress } = this.context;
    await trainerOf(model).serve(runtime, model.digest, task.limits.maxContextTokens);
    const ask = greedyModel(task, runtime.evalEndpoint(model.baseModel, model.digest));
    // A classifier is quick, and so is never cut down to a sample.
    const options = { ...(model.method !== "classify" && sample), onProgress: progress?.phase("scoring", subject) };
    return runtime.withWeights(model.digest, () => this.score(modelNameOf(model), ask, options));
  }

  /** A base model is measured once for each revision and eval version. */
  async untrained(baseModel: string, sample: Sample = {}): Promise<Untrained> {
    const { runtime, task, progress } = this.context;
    const subject = `untrained ${baseModel}@${await fetchModel(runtime, baseModel, progress)}`;
    const stored = await this.reusing(subject, sample, () =>
      this.score(`${baseModel.split("/").at(-1)}, untrained`, greedyModel(task, runtime.evalEndpoint(baseModel)), {
        ...sample,
        onProgress: progress?.phase("measuring", `${baseModel} untrained, on ${task.name}`),
      }),
    );
    return { evalId: stored.id, baseModel, score: Number(stored.score), cutOffShare: Number(stored.cutOffShare) };
  }

  async everyUntrained(): Promise<Untrained[]> {
    const baselines: Untrained[] = [];
    for (const baseModel of this.context.task.limits.baseModels) baselines.push(await this.untrained(baseModel));
    return baselines;
  }

  /** The id of the eval of always giving the commonest training answer, if any answer repeats. */
  async majority(): Promise<string | undefined> {
    const { task, progress } = this.context;
    const [content, name] = [task.labelled?.majorityAnswer, "the majority answer"];
    if (content === undefined) return undefined;
    const { id } = await this.reusing(`majority ${digestOf(content)}`, {}, async () => {
      const onProgress = progress?.phase("scoring", name);
      const result = await this.score(name, async () => ({ role: "assistant", content }), { onProgress });
      return { ...result, seconds: null, costUsd: 0 };
    });
    return id;
  }

  /** Never reused, as a provider may change what is behind a model's name. */
  async api(paid: PaidCalls, model: ApiModel, sample: Sample): Promise<Scored> {
    const { task, progress } = this.context;
    const { ask, costUsd } = paid.model(model, toolSchemas(task.tools));
    const result = await this.score(model.model, ask, {
      ...sample,
      onProgress: progress?.phase("scoring", model.model),
    });
    return { ...result, costUsd: costUsd() };
  }

  private async reusing(subject: string, { count }: Sample, measure: () => Promise<Scored>) {
    const { engine, task, split } = this.context;
    const reuseKey = `${subject} on ${task.evalVersion()}`;
    const stored = await findReusableEval(engine.db, task.name, reuseKey, count);
    if (stored) return stored;
    const result = await measure();
    return { ...result, id: await createBaselineEval(engine.db, { task: task.name, split, reuseKey }, result) };
  }

  private async score(name: string, ask: Ask, options: EvalOptions): Promise<Scored> {
    const { engine, task, node, paid } = this.context;
    const result = await scoreHidden(task, ask, {
      ...options,
      open: environmentsIn(engine.sandbox),
      verifiers: engine.verifiers,
      judge: paid?.judgeOf(task),
    });
    return { ...result, name, costUsd: timeCostUsd(node.priceUsdPerHour, result.seconds ?? 0) };
  }
}
