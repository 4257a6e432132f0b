import { parseInput } from "@trainwright/core";
import { z } from "zod";

const baseUrl = z.url().transform((url) => url.replace(/\/$/, ""));
const price = z.coerce.number().min(0).nullable().default(null);

const Env = z.object({
  DATABASE_URL: z.url(),
  REDIS_URL: z.url(),
  RUNTIME_TOKEN: z.string(),
  POLICY_URL: baseUrl,
  NODE_URLS: z
    .string()
    .transform((list) => list.split(",").map((url) => url.trim()))
    .pipe(z.array(baseUrl)),
  POLICY_PRICE_USD_PER_MILLION_TOKENS: price,
  NODE_PRICE_USD_PER_HOUR: price,
  OPENAI_API_KEY: z.string().optional(),
  OPENAI_BASE_URL: baseUrl.optional(),
  ANTHROPIC_API_KEY: z.string().optional(),
  ANTHROPIC_BASE_URL: baseUrl.optional(),
  SANDBOX_BWRAP: z.string().default("bwrap"),
  SANDBOX_PYTHON: z.string().default("python3"),
  EPISODE_CONCURRENCY: z.coerce.number().int().positive().default(48),
});

export function readEnv(): z.infer<typeof Env> {
  // An empty price must read as unknown, not as 0.
  const set = Object.entries(process.env).filter(([, value]) => value !== "");
  return parseInput(Env, Object.fromEntries(set), "The worker's environment");
}
