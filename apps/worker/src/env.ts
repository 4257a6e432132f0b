import { RUNPOD_URL } from "@trainwright/compute";
import { InputError, isPlainOverNetwork, PLAIN_HTTP_ADVICE, parseInput } from "@trainwright/core";
import { TrackerEnv } from "@trainwright/services";
import { z } from "zod";

const baseUrl = z.url().transform((url) => url.replace(/\/$/, ""));
const runtimeUrl = baseUrl.refine((url) => !isPlainOverNetwork(new URL(url)), PLAIN_HTTP_ADVICE);
const price = z.coerce.number().min(0).nullable().default(null);

const listOf = (item: z.ZodType<string, string>) =>
  z
    .string()
    .default("")
    .transform((list) => list.split(/[,\s]+/).filter(Boolean))
    .pipe(z.array(item));

const Env = z.object({
  DATABASE_URL: z.url(),
  REDIS_URL: z.url(),
  RUNTIME_TOKEN: z.string(),
  POLICY_URL: runtimeUrl,
  TINKER_RUNTIME_URL: runtimeUrl.optional(),
  NODE_URLS: listOf(runtimeUrl),
  TRAINWRIGHT_NODE_URLS: listOf(runtimeUrl),
  TRAINWRIGHT_NODE_TOKEN: z.string().default(""),
  TRAINWRIGHT_SSH_HOSTS: listOf(z.string()),
  TRAINWRIGHT_SSH_KEY: z.string().optional(),
  TRAINWRIGHT_SSH_PYTHON: z.string().optional(),
  TRAINWRIGHT_PRIME_RL: z.string().optional(),
  TRAINWRIGHT_POD_DEVICE: z.string().default("cuda"),
  TRAINWRIGHT_WEBHOOK_URL: z.url({ protocol: /^https?$/ }).optional(),
  ...TrackerEnv.shape,
  RUNPOD_API_KEY: z.string().optional(),
  RUNPOD_BASE_URL: baseUrl.default(RUNPOD_URL),
  TRAINWRIGHT_REGISTRY_URL: baseUrl.optional(),
  TRAINWRIGHT_SLURM: z.string().optional(),
  HF_TOKEN: z.string().optional(),
  POLICY_PRICE_USD_PER_MILLION_TOKENS: price,
  NODE_PRICE_USD_PER_HOUR: price,
  OPENAI_API_KEY: z.string().optional(),
  OPENAI_BASE_URL: baseUrl.optional(),
  ANTHROPIC_API_KEY: z.string().optional(),
  ANTHROPIC_BASE_URL: baseUrl.optional(),
  TRAINWRIGHT_HOME: z.string().optional(),
  HEALTH_PORT: z.coerce.number().int().min(1).max(65_535).optional(),
  SANDBOX_BWRAP: z.string().default("bwrap"),
  SANDBOX_PYTHON: z.string().default("python3"),
  EPISODE_CONCURRENCY: z.coerce.number().int().positive().default(48),
});

export function readEnv(): z.infer<typeof Env> {
  // An empty price must read as unknown, not as 0.
  const set = Object.entries(process.env).filter(([, value]) => value !== "");
  const env = parseInput(Env, Object.fromEntries(set), "The worker's environment");
  if (
    (env.RUNPOD_API_KEY || env.TRAINWRIGHT_SLURM || env.TRAINWRIGHT_SSH_HOSTS.length > 0) &&
    !env.TRAINWRIGHT_SSH_KEY
  ) {
    throw new InputError("Pods, Slurm and SSH hosts need TRAINWRIGHT_SSH_KEY, the same for every worker.");
  }
  return env;
}

export const wholeEnv = (): NodeJS.ProcessEnv => process.env;
