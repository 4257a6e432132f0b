/** Tasks whose items only a worker can draw, as that takes a sandbox or a venv. */
import { z } from "zod";
import { InputError } from "../errors.ts";
import { Scorer } from "../reward/scorers.ts";
import { ModelName, TaskName } from "./task-kinds.ts";

export const MAX_FILE_BYTES = 20 << 20;
export const tooLarge = (fileName: string): InputError =>
  new InputError(`${fileName} is over the limit of ${MAX_FILE_BYTES >> 20} MB.`);
export const MAX_ENVIRONMENT_CHARS = 2_000_000;

export const DEFAULT_BASE_MODELS = { gpu: "Qwen/Qwen3-0.6B", cpu: "HuggingFaceTB/SmolLM2-135M-Instruct" };

export const BaseModels = z.array(ModelName).min(1).max(8);
const TaskBaseModels = BaseModels.default([DEFAULT_BASE_MODELS.gpu]);

export const EnvironmentRequest = z.object({
  name: TaskName,
  baseModels: TaskBaseModels,
  code: z.string().max(MAX_ENVIRONMENT_CHARS, `is over the limit of ${MAX_ENVIRONMENT_CHARS} characters`),
});
export type EnvironmentRequest = z.infer<typeof EnvironmentRequest>;

export const GeneratorRequest = z.object({
  name: TaskName,
  baseModels: TaskBaseModels,
  generator: z.string().regex(/^\w{1,100}$/, "must be the name of a reasoning-gym dataset, such as chain_sum"),
  /** Generators run outside the sandbox, and some pass a text from their config to `eval`. */
  options: z.record(z.string(), z.union([z.number(), z.boolean()], "must be a number, true or false")).default({}),
  description: z.string().trim().max(4000).default(""),
  /** Without it, the answers decide between number and exact. */
  scorer: Scorer.optional(),
});
export type GeneratorRequest = z.infer<typeof GeneratorRequest>;

export const TasksetRequest = z.object({
  name: TaskName,
  baseModels: TaskBaseModels,
  taskset: z.string().regex(/^[\w-]{1,100}$/, "must be the id of a taskset, such as glossary"),
  package: z
    .string("is needed: what pip would install the taskset from (--package)")
    .regex(/^[^-]/, "must name a package"),
  options: z.record(z.string(), z.json()).default({}),
  description: z.string().trim().max(20_000).default(""),
});
export type TasksetRequest = z.infer<typeof TasksetRequest>;
