/** Each setting of a run, with its type, its range and its default. Modes and presets build on this, and config.ts joins the three. */
import { z } from "zod";
import { BRIEF_NAMES, BRIEF_TEXTS } from "../episode/briefs.ts";
import { AGENT_TOOLS, DEFAULT_INSTRUCTIONS, DEFAULT_TEMPLATE } from "../episode/defaults.ts";
import { MODEL_KINDS } from "../job/classify.ts";
import { JOB_METHODS } from "../job/config.ts";
import { Files, workspaceProblem } from "../job/files.ts";
import { ModelName, TASK_SIZES } from "../job/task-kinds.ts";
import { LEARNERS, PlaybookSettings } from "../playbook/settings.ts";
import { MAX_SEED } from "../random.ts";
import { RewardSettings } from "../reward/reward.ts";
import { REASONING_EFFORTS } from "./agents.ts";
import { ApiModel, BaseUrl, Price } from "./api-model.ts";
import { NodeSettings, TRAINERS } from "./node-settings.ts";
import { SUITE_NAMES } from "./suites.ts";
import { TaskWeights } from "./task-weights.ts";

export const NANO_AGENT = "nano-agent";
export const PRESETS = ["nano", "playbook", "local", "cloud-smoke", "cloud"] as const;
export const RUN_MODES = ["train", "evaluate", "tune", "benchmark", "imitate", "doctor", "rescore"] as const;
export type ModeName = (typeof RUN_MODES)[number];
export const POLICY_LOSSES = ["importance_sampling", "ppo"] as const;
export const SCHEDULERS = ["constant", "linear", "cosine"] as const;

const count = (max: number) => z.int().min(1).max(max);
const label = ModelName;

/** A reply could not be read, or a budget kept, with these changed. */
const OWN_FIELDS = /^(model|messages|input|tools|stream|n|max_(completion_|output_)?tokens)$/;

const AgentSettings = z.strictObject({
  model: ModelName.default(NANO_AGENT),
  baseUrl: BaseUrl,
  inputPriceUsdPerMillion: Price,
  cachedPriceUsdPerMillion: Price,
  cacheWritePriceUsdPerMillion: Price,
  outputPriceUsdPerMillion: Price,
  trainPriceUsdPerMillion: Price,
  temperature: z.number().positive().max(2).default(1),
  reasoningEffort: z.enum(REASONING_EFFORTS).optional(),
  /** Laid over the body of each request to a chat API. */
  extraBody: z
    .record(z.string(), z.json(), "must be a table of fields, or in the form a JSON object")
    .superRefine((body, context) => {
      const own = Object.keys(body).find((key) => OWN_FIELDS.test(key));
      if (own) context.addIssue(`${own} is set by Trainwright, from agent.model and episode.maxTurnTokens`);
    })
    .optional(),
  /** For a model on our runtime or on Tinker, whose chat template has the switch. */
  thinking: z.boolean().default(false),
  loraRank: count(256).default(8),
  loraAlpha: z.number().positive().default(32),
  targetModules: z.array(label).min(1).max(1000).default(["lm_head"]),
});

const EpisodeSettings = z
  .strictObject({
    brief: z.enum(BRIEF_NAMES).default("nano"),
    briefVersion: count(1000).default(1),
    instructions: z.string().min(1).max(100_000).default(DEFAULT_INSTRUCTIONS),
    template: Files.default(DEFAULT_TEMPLATE),
    tools: z
      .array(z.enum(AGENT_TOOLS))
      .refine((tools) => tools.includes("submit_job"), "The agent needs submit_job")
      .default([...AGENT_TOOLS]),
    /** With the brief lab: its budget, as a multiple of what one job may use. */
    labJobs: z.number().positive().max(100).default(3),
    maxAttempts: count(20).default(4),
    maxTurns: count(200).default(12),
    maxNudges: z.int().min(0).max(20).default(1),
    maxTurnTokens: count(100_000).default(96),
    maxContextTokens: count(1_000_000).default(768),
    maxFiles: count(1000).default(32),
    maxFileBytes: count(10_000_000).default(256_000),
  })
  .superRefine((settings, context) => {
    const message = workspaceProblem(settings.template, settings);
    if (message) context.addIssue({ code: "custom", path: ["template"], message });
    const latest = BRIEF_TEXTS[settings.brief].length;
    if (settings.briefVersion > latest) {
      context.addIssue({ code: "custom", path: ["briefVersion"], message: `must be at most ${latest}` });
    }
  });
export type EpisodeSettings = z.infer<typeof EpisodeSettings>;

const ImitateSettings = z.strictObject({
  /** The runs whose episodes are imitated. */
  runs: z.array(label).max(100).default([]),
  /** Tasks or families. Empty is all but the held-out ones. */
  tasks: z.array(label).max(1000).default([]),
  /** Without it, the best quarter of each task's episodes is taken. */
  minReward: z.number().optional(),
  batchSize: count(256).default(4),
  learningRate: z.number().positive().max(1).default(5e-4),
});

/** Each setting by itself, with no preset and no check of how they go together. */
export const RunSettings = z.strictObject({
  preset: z.enum(PRESETS).default("nano"),
  name: label.optional(),
  mode: z.enum(RUN_MODES).default("train"),
  learner: z.enum(LEARNERS).default("grpo"),
  suite: z.enum(SUITE_NAMES).optional(),
  suiteVersion: count(1000).optional(),
  seed: z.int().min(0).max(MAX_SEED).default(0),
  /** Draws other hidden and selection items, for the tasks that can draw any. Each number gives its own. */
  freshItems: z.int().min(0).max(MAX_SEED).optional(),
  families: z.array(label).min(1).max(1000).default(["multi-hop", "calc-chain", "text-pipeline", "ledger", "routing"]),
  taskSize: z.enum(TASK_SIZES).default("nano"),
  /** Plays exactly these tasks, in place of the families'. */
  tasks: z.array(label).max(1000).default([]),
  /** Replaces each task's own base models. */
  baseModels: z.array(ModelName).max(8).default([]),
  /** What the agent's jobs may train by. Empty is GRPO, and SFT where the task allows it. */
  jobMethods: z.array(z.enum(JOB_METHODS)).max(JOB_METHODS.length).default([]),
  heldOutFamilies: z.array(label).max(1000).default(["triage"]),
  heldOutEvery: count(10_000).default(5),
  steps: z.int().min(0).max(10_000).default(20),
  groupsPerStep: count(64).default(2),
  groupSize: count(64).default(8),
  maxStepsOffPolicy: z.int().min(0).max(16).default(2),
  loss: z.enum(POLICY_LOSSES).default("importance_sampling"),
  learningRate: z.number().min(0).max(1).default(1e-2),
  scheduler: z.enum(SCHEDULERS).default("constant"),
  warmupSteps: z.int().min(0).max(10_000).default(0),
  /** Divides each advantage by its group's standard deviation. */
  normalizeAdvantages: z.boolean().default(false),
  /** On the KL divergence from checkpoint 0, a token. */
  klPenalty: z.number().min(0).max(100).default(0),
  /** For the mean gradient of a step's tokens. 0 does not clip. */
  maxGradNorm: z.number().min(0).default(1),
  /** The most that a token's importance ratio counts for. 0 is no cap. */
  maxRatio: z
    .number()
    .refine((ratio) => ratio === 0 || ratio >= 1, "must be at least 1, or 0 for no cap")
    .default(4),
  taskWeights: TaskWeights.default([]),
  /** Plays a task more often while its groups are not tied. */
  favourUntied: z.boolean().default(false),
  trainer: z.enum(TRAINERS).default("built-in"),
  budgetUsd: z.number().positive().optional(),
  nodes: NodeSettings.prefault({}),
  agent: AgentSettings.prefault({}),
  episode: EpisodeSettings.prefault({}),
  reward: RewardSettings.prefault({}),
  /** Which old weights are kept. */
  keep: z
    .strictObject({
      recentSteps: count(10_000).default(10),
      everySteps: count(10_000).default(10),
      /** Then a hosted service, which bills for storage, drops even the checkpoints that are kept. */
      hostedDays: count(3650).default(90),
    })
    .prefault({}),
  tune: z
    .strictObject({
      hours: z.number().positive().default(1),
      budgetUsd: z.number().positive().optional(),
      /** For all that comes before any agent. */
      minutes: z.number().positive().max(100_000).optional(),
      /** The one kind of model that may be the result. */
      only: z.enum(MODEL_KINDS).optional(),
      /** For the classifier. */
      encoder: ModelName.optional(),
      /** Scored beside the result, if it names a model. */
      compare: ApiModel.partial().optional(),
    })
    .prefault({}),
  imitate: ImitateSettings.prefault({}),
  playbook: PlaybookSettings.prefault({}),
});
export type RunSettings = z.infer<typeof RunSettings>;
export type RunConfigInput = z.input<typeof RunSettings>;
