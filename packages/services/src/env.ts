import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseSshAddress } from "@trainwright/compute/ssh-address";
import {
  InputError,
  isLoopback,
  isPlainOverNetwork,
  MIN_PASSWORD_CHARS,
  PLAIN_HTTP_ADVICE,
  parseInput,
} from "@trainwright/core";
import { z } from "zod";
import { namedTrackers, TrackerEnv } from "./tracker-env.ts";

const folder = (fallback: string) =>
  z
    .string()
    .default(fallback)
    .transform((path) => resolve(path));

const text = z.string().optional();
const webUrl = z.url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" }).optional();
const itemsOf = (list = ""): string[] => list.split(/[,\s]+/).filter(Boolean);

/** These hold keys, so each goes only to the one service that needs it. */
export const WorkerSettings = z.object({
  OPENAI_API_KEY: text,
  OPENAI_BASE_URL: webUrl,
  ANTHROPIC_API_KEY: text,
  ANTHROPIC_BASE_URL: webUrl,
  RUNPOD_API_KEY: text,
  RUNPOD_BASE_URL: webUrl,
  TRAINWRIGHT_REGISTRY_URL: webUrl,
  TRAINWRIGHT_SLURM: z
    .string()
    .regex(/^\w[\w.@:/-]*$/, "must be local, or the login node as ssh takes it, such as me@login.example.org")
    .optional(),
  TRAINWRIGHT_POD_DEVICE: z.enum(["cpu", "cuda"]).optional(),
  TRAINWRIGHT_NODE_URLS: text
    .refine((list) => itemsOf(list).every((url) => /^https?:\/\/[^@]+$/.test(url) && URL.canParse(url)), {
      error: "must be http:// or https:// URLs, with no password",
      abort: true,
    })
    .refine((list) => !itemsOf(list).some((url) => isPlainOverNetwork(new URL(url))), PLAIN_HTTP_ADVICE),
  TRAINWRIGHT_NODE_TOKEN: text,
  TRAINWRIGHT_SSH_HOSTS: text,
  TRAINWRIGHT_SSH_KEY: z
    .string()
    .transform((path) => resolve(path))
    .optional(),
  TRAINWRIGHT_SSH_PYTHON: text,
  TRAINWRIGHT_PRIME_RL: text,
  TRAINWRIGHT_WEBHOOK_URL: webUrl,
  ...TrackerEnv.shape,
});
export const TinkerSettings = z.object({ TINKER_API_KEY: text, TINKER_BASE_URL: webUrl });

const Env = z.object({
  TRAINWRIGHT_HOME: folder(join(homedir(), ".trainwright")),
  TRAINWRIGHT_CACHE: folder(join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "trainwright")),
  TRAINWRIGHT_NODES: z.coerce.number().int().min(1).max(64).optional(),
  TRAINWRIGHT_DEVICE: z.enum(["cpu", "cuda", "mps"]).optional(),
  /** The runtimes read it. */
  TRAINWRIGHT_CPU_PRECISION: z.literal("float32").optional(),
  TRAINWRIGHT_WORKERS: z.coerce.number().int().min(1).max(64).default(1),
  TRAINWRIGHT_HOST: z
    .string()
    .regex(/^[\w.:-]+$/, "must be a host's name or address")
    .default("127.0.0.1"),
  TRAINWRIGHT_PASSWORD: z
    .string()
    .min(MIN_PASSWORD_CHARS, `must have at least ${MIN_PASSWORD_CHARS} characters`)
    .optional(),
  /** A team's server, which commands then use in place of this machine's services. */
  TRAINWRIGHT_URL: webUrl.refine((url) => !url?.includes("@"), "must hold no password: set TRAINWRIGHT_TOKEN"),
  TRAINWRIGHT_TOKEN: z
    .string()
    .trim()
    .regex(/^twt_\w+$/, "must be an API token, which begins with twt_")
    .optional(),
  /** Set by npm run dev. */
  TRAINWRIGHT_DEV: z.stringbool().default(false),
  PORT: z.coerce.number().int().min(1).max(65_535).optional(),
  DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/, error: "must be a postgresql:// URL" }).optional(),
  REDIS_URL: z.url({ protocol: /^rediss?$/, error: "must be a redis:// URL" }).optional(),
  HF_TOKEN: z.string().optional(),
  ...WorkerSettings.shape,
  ...TinkerSettings.shape,
  CUDA_VISIBLE_DEVICES: z.string().optional(),
  PATH: z.string().default(""),
});
export type Env = z.infer<typeof Env>;

export function readEnv(overrides: Record<string, string> = {}): Env {
  // To CUDA, an empty list of devices means none.
  const set = Object.entries({ ...process.env, ...overrides }).filter(
    ([name, value]) => value !== "" || name === "CUDA_VISIBLE_DEVICES",
  );
  const env = parseInput(Env, Object.fromEntries(set), "The environment");
  for (const host of itemsOf(env.TRAINWRIGHT_SSH_HOSTS)) parseSshAddress(host);
  namedTrackers(env);
  if (!isLoopback(env.TRAINWRIGHT_HOST) && !env.TRAINWRIGHT_PASSWORD) {
    throw new InputError(`Others can reach ${env.TRAINWRIGHT_HOST}, so it needs a login. Set TRAINWRIGHT_PASSWORD.`);
  }
  return env;
}

export function childEnv(extra: Record<string, string> = {}): NodeJS.ProcessEnv {
  return { ...process.env, ...extra };
}

/** The keyed settings for a service. Those that it is not allowed are blanked, or it would inherit them. */
export function keyedSettings(env: Env, allowed?: z.ZodObject): Record<string, string> {
  const names = [
    ...Object.keys({ ...WorkerSettings.shape, ...TinkerSettings.shape }),
    "TRAINWRIGHT_PASSWORD",
    "TRAINWRIGHT_URL",
    "TRAINWRIGHT_TOKEN",
  ];
  return Object.fromEntries(names.map((name) => [name, (allowed?.shape[name] && Reflect.get(env, name)) || ""]));
}
