import { z } from "zod";
import { type Checked, check } from "../errors.ts";
import { sum } from "../statistics.ts";
import { parseToml } from "../toml.ts";
import { DEFAULT_ENCODER, TFIDF } from "./classify.ts";
import { ENVIRONMENT_FILE, type Files, JOB_FILE, readFile } from "./files.ts";

export const JOB_METHODS = ["sft", "grpo"] as const;
export type JobMethod = (typeof JOB_METHODS)[number];
/** A job written by hand may also classify. */
export const ALL_METHODS = [...JOB_METHODS, "classify"] as const;
export type Method = (typeof ALL_METHODS)[number];
export const MAX_STAGES = 4;

/** A task's hard limits on the jobs written for it. */
export interface JobLimits {
  baseModels: readonly string[];
  maxSteps: number;
  maxGroupsPerStep: number;
  maxGroupSize: number;
  maxTurns: number;
  maxTokens: number;
  maxLoraRank: number;
  /** Whether `lora_rank = 0` may train all weights. */
  allowFullTraining: boolean;
  /** Whether an agent may use `method = "sft"`, in a run that names no `jobMethods`. */
  allowSft: boolean;
  /** Only for a task with labels: how many examples `method = "classify"` draws, if its job does not say. */
  classifyExamples?: number;
  maxContextTokens: number;
  timeLimitSeconds: number;
  /** Training ends before it would pass this many tokens, of all its examples and rollouts with their prompts. */
  maxJobTokens?: number;
  /** CPU time for one call into environment.py. */
  callSeconds: number;
  memoryMb: number;
}

function whole(min: number, max: number) {
  const error = (issue: { input?: unknown }) =>
    `must be a whole number from ${min} to ${max}, not ${JSON.stringify(issue.input)}`;
  return z.int({ error }).min(min, { error }).max(max, { error });
}

function oneOf<const T extends readonly string[]>(values: T) {
  return z.enum(values, { error: (issue) => `must be ${values.join(" or ")}, not ${JSON.stringify(issue.input)}` });
}

export function agentMethods(jobMethods: readonly JobMethod[], { allowSft }: JobLimits): readonly JobMethod[] {
  if (jobMethods.length > 0) return jobMethods;
  return allowSft ? JOB_METHODS : ["grpo"];
}

/** What a stage has where it says nothing. */
export function stageDefaults(limits: JobLimits) {
  return {
    groups_per_step: Math.min(8, limits.maxGroupsPerStep),
    group_size: Math.min(8, limits.maxGroupSize),
    max_turns: limits.maxTurns,
    max_tokens: limits.maxTokens,
    lora_rank: limits.allowFullTraining ? 0 : Math.min(16, limits.maxLoraRank),
  };
}

function stageSchema(limits: JobLimits, methods: readonly Method[]) {
  const defaults = stageDefaults(limits);
  return z.strictObject({
    method: oneOf(["grpo", "sft"])
      .default("grpo")
      .refine((method) => methods.includes(method), `this run allows only ${methods.join(" and ")}`),
    steps: whole(1, limits.maxSteps),
    learning_rate: z.number().positive().max(1),
    groups_per_step: whole(1, limits.maxGroupsPerStep).default(defaults.groups_per_step),
    group_size: whole(2, limits.maxGroupSize).default(defaults.group_size),
    max_turns: whole(1, limits.maxTurns).default(defaults.max_turns),
    max_tokens: whole(1, limits.maxTokens).default(defaults.max_tokens),
    lora_rank: whole(limits.allowFullTraining ? 0 : 1, limits.maxLoraRank).optional(),
  });
}

export const PrimeRlChoices = z.strictObject({
  temperature: z.number().positive().max(2).default(1),
  optimizer: oneOf(["adamw", "sgd", "muon"]).default("adamw"),
  algorithm: oneOf(["grpo", "max_rl"]).default("grpo"),
  scheduler: oneOf(["constant", "linear", "cosine"]).default("constant"),
  loss: oneOf(["default", "ipo"]).default("default"),
});

export type Stage = Omit<Required<z.infer<ReturnType<typeof stageSchema>>>, "method"> & { method: Method };

/** job.toml, with every default filled in. `[train]` is one stage. */
export interface JobConfig {
  base_model: string;
  stages: [Stage, ...Stage[]];
  prime_rl: z.infer<typeof PrimeRlChoices>;
}

/** Its keys only say how many examples are drawn. The head is fitted to all of them at once, and takes no rate. */
function readClassifyJob(toml: Record<string, unknown>, limits: JobLimits): Checked<JobConfig> {
  if (!limits.classifyExamples) return { ok: false, errors: ["method: classify is only for a task with labels"] };
  const stage = stageSchema(limits, []).extend({
    method: z.literal("classify"),
    steps: whole(1, limits.maxSteps).optional(),
    learning_rate: z.number().positive().max(1).default(1),
    groups_per_step: whole(1, limits.maxGroupsPerStep).default(limits.maxGroupsPerStep),
    group_size: whole(2, limits.maxGroupSize).default(limits.maxGroupSize),
  });
  const base_model = oneOf([...new Set([DEFAULT_ENCODER, TFIDF, ...limits.baseModels])]);
  const { stages, ...others } = toml;
  if (stages && ("train" in toml || [stages].flat().length > 1))
    return { ok: false, errors: ["classify must be a job's only stage"] };
  const job = check(z.strictObject({ base_model, train: stage }), { train: [stages].flat()[0], ...others });
  if (!job.ok) return job;
  const { train } = job.value;
  const steps = train.steps ?? Math.ceil(limits.classifyExamples / (train.groups_per_step * train.group_size));
  const filled = { ...train, steps, lora_rank: 0 };
  return {
    ok: true,
    value: { base_model: job.value.base_model, stages: [filled], prime_rl: PrimeRlChoices.parse({}) },
  };
}

function readJob(toml: Record<string, unknown>, limits: JobLimits, methods: readonly Method[]): Checked<JobConfig> {
  if ("stages" in toml && "train" in toml) return { ok: false, errors: ["use [train] or [[stages]], not both"] };
  const stage = stageSchema(limits, methods);
  const common = z.strictObject({ base_model: oneOf(limits.baseModels), prime_rl: PrimeRlChoices.prefault({}) });
  const stages = z
    .array(stage, "must be written as [[stages]], with two brackets")
    .min(1, "is empty")
    .max(MAX_STAGES, `may be at most ${MAX_STAGES}`);
  const job =
    "stages" in toml
      ? check(common.extend({ stages }), toml)
      : check(
          z
            .strictObject({ base_model: common.shape.base_model, train: stage, prime_rl: common.shape.prime_rl })
            .transform(({ train, ...rest }) => ({ ...rest, stages: [train] })),
          toml,
        );
  if (!job.ok) return job;

  const ranks = [...new Set(job.value.stages.flatMap(({ lora_rank }) => lora_rank ?? []))];
  const steps = sum(job.value.stages.map((each) => each.steps));
  const errors = [
    ranks.length > 1 && `stages: they train one adapter, so lora_rank cannot be both ${ranks.join(" and ")}`,
    steps > limits.maxSteps && `stages: their steps add up to ${steps}, and the limit is ${limits.maxSteps}`,
  ].filter((error) => error !== false);
  if (errors.length > 0) return { ok: false, errors };
  const lora_rank = ranks[0] ?? stageDefaults(limits).lora_rank;
  const { base_model, prime_rl } = job.value;
  const filled = job.value.stages.map((each) => ({ ...each, lora_rank })) as JobConfig["stages"];
  return { ok: true, value: { base_model, stages: filled, prime_rl } };
}

/** A job written by hand may use any method. */
export function checkJobConfig(
  files: Files,
  limits: JobLimits,
  methods: readonly Method[] = ALL_METHODS,
): Checked<JobConfig> {
  const text = readFile(files, JOB_FILE);
  if (text === undefined) return { ok: false, errors: [`${JOB_FILE} is missing`] };
  const toml = parseToml(text);
  const read = methods.includes("classify") && methodsOf(files).includes("classify") ? readClassifyJob : readJob;
  const config = toml.ok ? read(toml.value, limits, methods) : toml;
  return config.ok ? config : { ok: false, errors: config.errors.map((error) => `${JOB_FILE}: ${error}`) };
}

/** The method of each stage that a job asks for, even if its job.toml has other faults. */
export function methodsOf(files: Files): Method[] {
  const toml = parseToml(readFile(files, JOB_FILE) ?? "");
  const stages = toml.ok ? [toml.value.stages ?? toml.value.train].flat() : [undefined];
  return stages.map((stage) => z.object({ method: z.enum(ALL_METHODS) }).safeParse(stage).data?.method ?? "grpo");
}

export const keepsLiveState = (files: Files): boolean =>
  /^def (start\(\s*example\b|respond\()/m.test(readFile(files, ENVIRONMENT_FILE) ?? "");

/** prime-rl trains one stage of GRPO, and nothing else. Its environment passes no state to respond() or reward(). */
export const suitsPrimeRl = (files: Files): boolean => methodsOf(files).join() === "grpo" && !keepsLiveState(files);
