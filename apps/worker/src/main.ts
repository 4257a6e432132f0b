import { execFileSync } from "node:child_process";
import { connectDb } from "@trainwright/db";
import { DEFAULT_RETRY, type Engine, work } from "@trainwright/engine";
import { openSandbox } from "@trainwright/harness";
import { connectBus } from "@trainwright/queue";
import { pino } from "pino";
import manifest from "../package.json" with { type: "json" };
import { readEnv } from "./env.ts";

const SWEEP_EVERY_MS = 2000;
const API_STALL_MS = 300_000;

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

const token = env.RUNTIME_TOKEN;
const engine: Engine = {
  log,
  sandbox: await openSandbox({ bwrap: env.SANDBOX_BWRAP, python: env.SANDBOX_PYTHON }),
  db: connectDb(env.DATABASE_URL),
  bus: connectBus(env.REDIS_URL, (err) => log.warn({ err }, "Redis failed")),
  policy: { url: env.POLICY_URL, token, priceUsdPerMillionTokens: env.POLICY_PRICE_USD_PER_MILLION_TOKENS },
  nodes: { urls: env.NODE_URLS, token, priceUsdPerHour: env.NODE_PRICE_USD_PER_HOUR },
  apis: {
    openai: { apiKey: env.OPENAI_API_KEY, baseUrl: env.OPENAI_BASE_URL },
    anthropic: { apiKey: env.ANTHROPIC_API_KEY, baseUrl: env.ANTHROPIC_BASE_URL },
    stallMs: API_STALL_MS,
  },
  retry: DEFAULT_RETRY,
  codeVersion: codeVersion(),
  stopping: stop.signal,
};

log.info({ codeVersion: engine.codeVersion, nodes: env.NODE_URLS }, "The worker is running");
await work(engine, {
  redisUrl: env.REDIS_URL,
  episodeConcurrency: env.EPISODE_CONCURRENCY,
  sweepEveryMs: SWEEP_EVERY_MS,
});
await engine.bus.close();
await engine.db.$disconnect();
