import { z } from "zod";
import { AGENT_TOOLS, DEFAULT_INSTRUCTIONS, DEFAULT_TEMPLATE } from "./episode-defaults.ts";
import { Files, workspaceProblem } from "./files.ts";
import { MAX_SEED } from "./random.ts";
import { RewardSettings } from "./reward.ts";

export const NANO_AGENT = "nano-agent";
export const PRESETS = ["nano"] as const;
export const POLICY_LOSSES = ["importance_sampling", "ppo"] as const;

const count = (max: number) => z.int().min(1).max(max);
const label = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "Control characters are not allowed");

const AgentSettings = z.strictObject({
  model: label.default(NANO_AGENT),
  temperature: z.number().positive().max(2).default(1),
  loraRank: count(256).default(8),
  loraAlpha: z.number().positive().default(32),
  targetModules: z.array(label).min(1).default(["lm_head"]),
});

const EpisodeSettings = z
  .strictObject({
    instructions: z.string().min(1).max(100_000).default(DEFAULT_INSTRUCTIONS),
    template: Files.default(DEFAULT_TEMPLATE),
    tools: z
      .array(z.enum(AGENT_TOOLS))
      .refine((tools) => tools.includes("submit_job"), "The agent needs submit_job")
      .default([...AGENT_TOOLS]),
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
  });
export type EpisodeSettings = z.infer<typeof EpisodeSettings>;

/** Every setting of a run, for the form, the CLI and the API. The defaults are the nano preset. */
export const RunConfig = z.strictObject({
  preset: z.enum(PRESETS).default("nano"),
  name: label.optional(),
  mode: z.literal("train").default("train"),
  seed: z.int().min(0).max(MAX_SEED).default(0),
  families: z.array(label).min(1).default(["multi-hop"]),
  /** Narrows the run to these tasks of its families. Empty means all of them. */
  tasks: z.array(label).default([]),
  steps: count(10_000).default(20),
  groupsPerStep: count(64).default(2),
  groupSize: z.int().min(2).max(64).default(8),
  maxStepsOffPolicy: z.int().min(0).max(16).default(2),
  loss: z.enum(POLICY_LOSSES).default("importance_sampling"),
  learningRate: z.number().min(0).max(1).default(1e-2),
  agent: AgentSettings.prefault({}),
  episode: EpisodeSettings.prefault({}),
  reward: RewardSettings.prefault({}),
});
export type RunConfig = z.infer<typeof RunConfig>;
export type RunConfigInput = z.input<typeof RunConfig>;

export const DEFAULT_RUN_CONFIG: RunConfig = RunConfig.parse({});

/** Settings that are allowed, but will not do what a person is likely to expect. */
export function configWarnings({ agent, episode }: RunConfig): string[] {
  if (agent.model !== NANO_AGENT) return [];
  const warnings: string[] = [];
  if (episode.instructions !== DEFAULT_INSTRUCTIONS) {
    warnings.push(
      "The nano agent cannot follow new instructions. It knows only the default ones, and other text may garble its output.",
    );
  }
  const entries = (files: Files) => JSON.stringify(Object.entries(files).sort());
  if (entries(episode.template) !== entries(DEFAULT_TEMPLATE)) {
    warnings.push("The nano agent knows only the default template, and reading another may garble its output.");
  }
  return warnings;
}

/** A fork's settings before any change: its parent's, under a name that says so. */
export function forkOf(parentName: string, config: RunConfig): RunConfig {
  return { ...config, name: `Fork of ${parentName}`.slice(0, 200).replace(/\p{Cs}$/u, "") };
}
