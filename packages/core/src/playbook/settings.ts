/** The settings of the learner `playbook`. */
import { z } from "zod";
import { ApiModel, BaseUrl, Price } from "../run/api-model.ts";

export const LEARNERS = ["grpo", "playbook"] as const;

export const PlaybookSettings = z.strictObject({
  /** Without it, the agent writes its own playbook. The next three are this model's. */
  writer: ApiModel.shape.model.optional(),
  baseUrl: BaseUrl,
  inputPriceUsdPerMillion: Price,
  outputPriceUsdPerMillion: Price,
  /** The first checkpoint's text. In a fork it replaces the parent's. */
  start: z.string().max(400_000).optional(),
  /** A step. 0 makes a control run. */
  maxEdits: z.int().min(0).max(20).default(4),
  maxTokens: z.int().min(1).max(100_000).default(2000),
  /** How many new instances a step's edits are checked on. */
  checks: z.int().min(1).max(64).default(6),
  /** For each task, how many instances the gain is measured on. */
  tests: z.int().min(0).max(64).default(5),
});
export type PlaybookSettings = z.infer<typeof PlaybookSettings>;

/** Whether a run's checkpoints are playbooks. An evaluation plays with one, and leaves it as it is. */
export const usesPlaybook = ({ learner }: { learner: string }): boolean => learner === "playbook";

/** Undefined if the agent is its own writer. */
export function writerOf(config: { learner: string; playbook: PlaybookSettings }): ApiModel | undefined {
  const { writer: model, baseUrl, inputPriceUsdPerMillion, outputPriceUsdPerMillion } = config.playbook;
  return model && usesPlaybook(config)
    ? { model, baseUrl, inputPriceUsdPerMillion, outputPriceUsdPerMillion }
    : undefined;
}
