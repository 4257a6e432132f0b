import { z } from "zod";
import { type Checked, check } from "./errors.ts";
import { type Files, JOB_FILE, readFile } from "./files.ts";
import { parseToml } from "./toml.ts";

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
  /** Whether the task has labelled examples, which `method = "sft"` needs. */
  allowSft: boolean;
  maxContextTokens: number;
  timeLimitSeconds: number;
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

function jobSchema(limits: JobLimits) {
  const train = z.strictObject({
    method: oneOf(["grpo", "sft"])
      .refine((method) => method !== "sft" || limits.allowSft, "sft needs labelled examples, and this task has none")
      .default("grpo"),
    steps: whole(1, limits.maxSteps),
    learning_rate: z.number().positive().max(1),
    groups_per_step: whole(1, limits.maxGroupsPerStep).default(Math.min(8, limits.maxGroupsPerStep)),
    group_size: whole(2, limits.maxGroupSize).default(Math.min(8, limits.maxGroupSize)),
    max_turns: whole(1, limits.maxTurns).default(limits.maxTurns),
    max_tokens: whole(1, limits.maxTokens).default(limits.maxTokens),
    lora_rank: whole(limits.allowFullTraining ? 0 : 1, limits.maxLoraRank).default(
      limits.allowFullTraining ? 0 : Math.min(16, limits.maxLoraRank),
    ),
  });
  const primeRl = z.strictObject({
    temperature: z.number().positive().max(2).default(1),
    optimizer: oneOf(["adamw", "sgd", "muon"]).default("adamw"),
    algorithm: oneOf(["grpo", "max_rl"]).default("grpo"),
    scheduler: oneOf(["constant", "linear", "cosine"]).default("constant"),
    loss: oneOf(["default", "ipo"]).default("default"),
  });
  return z.strictObject({ base_model: oneOf(limits.baseModels), train, prime_rl: primeRl.prefault({}) });
}

/** job.toml, with every default filled in. */
export type JobConfig = z.infer<ReturnType<typeof jobSchema>>;

export function checkJobConfig(files: Files, limits: JobLimits): Checked<JobConfig> {
  const text = readFile(files, JOB_FILE);
  if (text === undefined) return { ok: false, errors: [`${JOB_FILE} is missing`] };
  const toml = parseToml(text);
  const config = toml.ok ? check(jobSchema(limits), toml.value) : toml;
  return config.ok ? config : { ok: false, errors: config.errors.map((error) => `${JOB_FILE}: ${error}`) };
}

/** The method that a job asks for, even if its job.toml has other faults. */
export function methodOf(files: Files): JobConfig["train"]["method"] {
  const toml = parseToml(readFile(files, JOB_FILE) ?? "");
  const asksForSft = z.object({ train: z.object({ method: z.literal("sft") }) });
  return toml.ok && asksForSft.safeParse(toml.value).success ? "sft" : "grpo";
}
