import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { DEFAULT_TIMING, Pool } from "@trainwright/compute";
import { connectDb } from "@trainwright/db";
import { DEFAULT_RETRY, type Engine, work } from "@trainwright/engine";
import { openTrackers } from "@trainwright/exports/trackers";
import { removeAbandonedWorkspaces } from "@trainwright/harness";
import { connectBus } from "@trainwright/queue";
import {
  drawFromReasoningGym,
  namedTrackers,
  playTaskset,
  readEnv as readSettings,
  sandboxWithPackages,
} from "@trainwright/services";
import { pino } from "pino";
import manifest from "../package.json" with { type: "json" };
import { readEnv, wholeEnv } from "./env.ts";
import { serveHealth } from "./health.ts";

const SWEEP_EVERY_MS = 2000;
const API_STALL_MS = 300_000;
const MIN_FREE_BYTES = 500e6;
const RUN_STALL_SECONDS = 1800;
const STOP_WITHIN_MS = 8000;

function codeVersion(): string {
  try {
    const cwd = new URL(".", import.meta.url);
    const commit = execFileSync("git", ["describe", "--always", "--dirty"], { cwd, stdio: "pipe", encoding: "utf8" });
    return `${manifest.version}+${commit.trim()}`;
  } catch {
    return manifest.version;
  }
}

const env = readEnv();
const log = pino();
const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => stop.abort());
// With Redis or Postgres gone, letting go of work would wait for them for ever. Its leases run out instead.
stop.signal.addEventListener("abort", () => setTimeout(() => process.exit(1), STOP_WITHIN_MS).unref());

const token = env.RUNTIME_TOKEN;
const db = connectDb(env.DATABASE_URL);
const pool = new Pool(db, {
  local: { urls: env.NODE_URLS, token, priceUsdPerHour: env.NODE_PRICE_USD_PER_HOUR },
  remote: { urls: env.TRAINWRIGHT_NODE_URLS, token: env.TRAINWRIGHT_NODE_TOKEN },
  ssh: {
    hosts: env.TRAINWRIGHT_SSH_HOSTS,
    privateKey: env.TRAINWRIGHT_SSH_KEY ? readFileSync(env.TRAINWRIGHT_SSH_KEY, "utf8") : "",
    runtimeFolder: fileURLToPath(new URL("../../runtime", import.meta.url)),
    python: env.TRAINWRIGHT_SSH_PYTHON,
    primeRl: env.TRAINWRIGHT_PRIME_RL,
    hfToken: env.HF_TOKEN,
  },
  runpod: {
    apiKey: env.RUNPOD_API_KEY,
    baseUrl: env.RUNPOD_BASE_URL,
    device: env.TRAINWRIGHT_POD_DEVICE,
    registryUrl: env.TRAINWRIGHT_REGISTRY_URL,
  },
  slurm: { login: env.TRAINWRIGHT_SLURM, env: wholeEnv() },
  timing: DEFAULT_TIMING,
});
const engine: Engine = {
  log,
  sandbox: await sandboxWithPackages(readSettings(), { bwrap: env.SANDBOX_BWRAP, python: env.SANDBOX_PYTHON }),
  reasoningGym: drawFromReasoningGym,
  verifiers: playTaskset,
  db,
  pool,
  bus: connectBus(env.REDIS_URL, (err) => log.warn({ err }, "Redis failed")),
  policy: { url: env.POLICY_URL, token, priceUsdPerMillionTokens: env.POLICY_PRICE_USD_PER_MILLION_TOKENS },
  tinkerUrl: env.TINKER_RUNTIME_URL,
  webhook: { url: env.TRAINWRIGHT_WEBHOOK_URL, stallSeconds: RUN_STALL_SECONDS },
  trackers: openTrackers(namedTrackers(env), env),
  apis: {
    openai: { apiKey: env.OPENAI_API_KEY, baseUrl: env.OPENAI_BASE_URL },
    anthropic: { apiKey: env.ANTHROPIC_API_KEY, baseUrl: env.ANTHROPIC_BASE_URL },
    stallMs: API_STALL_MS,
  },
  disk: { folders: [tmpdir(), env.TRAINWRIGHT_HOME ?? []].flat(), minFreeBytes: MIN_FREE_BYTES },
  retry: DEFAULT_RETRY,
  codeVersion: codeVersion(),
  stopping: stop.signal,
};

await removeAbandonedWorkspaces();
const health = env.HEALTH_PORT ? serveHealth(engine, env.HEALTH_PORT) : null;
log.info(
  { codeVersion: engine.codeVersion, sandbox: engine.sandbox.name, nodes: env.NODE_URLS },
  "The worker is running",
);
await work(engine, {
  redisUrl: env.REDIS_URL,
  episodeConcurrency: env.EPISODE_CONCURRENCY,
  keepsSpareSandbox: true,
  sweepEveryMs: SWEEP_EVERY_MS,
});
health?.close();
await engine.bus.close();
await engine.db.$disconnect();
