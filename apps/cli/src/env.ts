import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseInput } from "@trainwright/core";
import { z } from "zod";

const folder = (fallback: string) =>
  z
    .string()
    .default(fallback)
    .transform((path) => resolve(path));

const Env = z.object({
  TRAINWRIGHT_HOME: folder(join(homedir(), ".trainwright")),
  TRAINWRIGHT_CACHE: folder(join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "trainwright")),
  TRAINWRIGHT_NODES: z.coerce.number().int().min(1).max(64).optional(),
  TRAINWRIGHT_DEVICE: z.enum(["cpu", "cuda", "mps"]).optional(),
  PORT: z.coerce.number().int().min(1).max(65_535).optional(),
  DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/, error: "must be a postgresql:// URL" }).optional(),
  REDIS_URL: z.url({ protocol: /^rediss?$/, error: "must be a redis:// URL" }).optional(),
  HF_TOKEN: z.string().optional(),
  OPENAI_API_KEY: z.string().optional(),
  OPENAI_BASE_URL: z.url().optional(),
  ANTHROPIC_API_KEY: z.string().optional(),
  ANTHROPIC_BASE_URL: z.url().optional(),
  CUDA_VISIBLE_DEVICES: z.string().optional(),
  PATH: z.string().default(""),
});
export type Env = z.infer<typeof Env>;

export function readEnv(overrides: Record<string, string> = {}): Env {
  const set = Object.entries({ ...process.env, ...overrides }).filter(([, value]) => value !== "");
  return parseInput(Env, Object.fromEntries(set), "The environment");
}

export function childEnv(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  return { ...process.env, ...extra };
}
