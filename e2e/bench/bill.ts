/** What the original experiment's shape would cost in pods: the real engine and pool, on stand-ins and a fast clock. */
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_TIMING, type PoolSettings } from "@trainwright/compute";
import {
  DEFAULT_RUN_CONFIG,
  formatCost,
  formatRoughCost,
  formatShare,
  GPU_USD_PER_HOUR,
  MAX_SEED,
  Random,
  RunConfig,
  sum,
  TRAINERS,
  type TrainerName,
} from "@trainwright/core";
import { LIVE_POD } from "@trainwright/db";
import { DEFAULT_RETRY, type Engine, work } from "@trainwright/engine";
import { drawFromReasoningGym, playTaskset, RUNTIME } from "@trainwright/services";
import { pino } from "pino";
import { table } from "../../apps/cli/src/output.ts";
import { until } from "../support/until.ts";
import { rounded, type Stack, withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";
import { poolOfStandIns } from "./stand-in-pods.ts";
import { logNormal, originalShape, standInRuntimes, uniform } from "./stand-in-runtimes.ts";

const TARGETS = { unusedShare: 0.15, wallRatio: 1.15 };
const [STEPS, EPISODES, JOBS, PODS, SIGMA] = [54, 54 * 40, 1750, 16, 0.6];
const MINUTES = { job: 18, play: 3, update: 2, leastBoot: 2, mostBoot: 10 };
/** The engine's own work is not sped up, so a faster clock would show it as idle pods. */
const SPEED = 240;
const SWEEP_EVERY_MS = 250;

const seconds = (minutes: number) => (minutes * 60) / SPEED;
const hours = (milliseconds: number) => (milliseconds * SPEED) / 3_600_000;

function jobSeconds(seed: number): number | null {
  const random = new Random(seed);
  const minutes = logNormal(random, MINUTES.job / Math.exp(SIGMA ** 2 / 2), SIGMA);
  return random.chance(JOBS / EPISODES) ? seconds(minutes) : null;
}

/** Starting a real one takes a tenth of a second, which this clock would show as half a minute. */
const SANDBOX = {
  name: "none",
  start: () => ({
    load: async () => {},
    close: async () => {},
    async exchange(request: string) {
      const results = JSON.parse(request).map(({ op }: { op: string }) => (op === "reward" ? 0 : ""));
      return { line: JSON.stringify({ results, sandboxSeconds: 0, printed: "" }), seconds: 0 };
    },
  }),
} as unknown as Engine["sandbox"];

function poolSettings(warmUrls: string[]): PoolSettings {
  return {
    local: { urls: warmUrls, token: "-", priceUsdPerHour: 0 },
    remote: { urls: [], token: "-" },
    ssh: { hosts: [], privateKey: "", runtimeFolder: RUNTIME },
    runpod: { baseUrl: "", device: "stand-in" },
    slurm: { env: {} },
    timing: { ...DEFAULT_TIMING, reconcile: DEFAULT_TIMING.reconcile / SPEED },
  };
}

/** With `isWarm`, the run has 16 nodes from its start to its end, and none has to boot. */
async function play({ api, db, bus, addresses }: Stack, seed: number, trainer: TrainerName, isWarm: boolean) {
  const [jobs, random, stopping] = [[] as number[], new Random(seed), new AbortController()];
  const { url, close } = await standInRuntimes({
    ...{ jobSeconds, playSeconds: seconds(MINUTES.play), updateSeconds: seconds(MINUTES.update) },
    onJob: (each) => jobs.push(each),
  });
  const warmUrls = Array.from({ length: isWarm ? PODS : 0 }, (_, index) => `${url}/node${index}`);
  const bootSeconds = () => seconds(MINUTES.leastBoot + uniform(random) * (MINUTES.mostBoot - MINUTES.leastBoot));
  const { pool, pods } = poolOfStandIns(db, poolSettings(warmUrls), { url, bootSeconds });
  const engine: Engine = {
    ...{
      db,
      bus,
      pool,
      sandbox: SANDBOX,
      trackers: {},
      reasoningGym: drawFromReasoningGym,
      verifiers: playTaskset,
      log: pino({ level: "warn" }, process.stderr),
    },
    policy: { url: `${url}/policy`, token: "-", priceUsdPerMillionTokens: 0 },
    ...{ disk: { folders: [], minFreeBytes: 0 }, webhook: { stallSeconds: 3600 } },
    ...{ apis: { openai: {}, anthropic: {}, stallMs: 60_000 }, retry: DEFAULT_RETRY },
    ...{ codeVersion: "bench", stopping: stopping.signal },
  };
  const settings = { episodeConcurrency: 48, sweepEveryMs: SWEEP_EVERY_MS, keepsSpareSandbox: false };
  const stopped = work(engine, { redisUrl: addresses.redisUrl, ...settings });
  try {
    await until(() => bus.queues.get("answer").getWorkersCount());
    const idleSeconds = DEFAULT_RUN_CONFIG.nodes.idleSeconds / SPEED;
    const nodes = { provider: isWarm ? "own" : "runpod", maxPods: PODS, idleSeconds } as const;
    const config = { ...(await originalShape(api)), steps: STEPS, seed, trainer, nodes, budgetUsd: 1 };
    const { runId: id } = await api.runs.launch({ config });
    await until(() => sleep(500).then(() => db.run.count({ where: { id, status: { not: "running" } } })), 3_600_000);
    await until(async () => (await db.node.count({ where: LIVE_POD })) === 0);
    const { createdAt, finishedAt, pauseReason } = await db.run.findUniqueOrThrow({ where: { id } });
    const trained = await db.episode.count({ where: { status: "scored", group: { step: { not: null } } } });
    if (trained !== EPISODES) throw new Error(`Only ${trained} episodes were trained on. ${pauseReason ?? ""}`);

    // These are the stand-ins' own records, so whatever time the engine takes between two jobs counts as idle.
    const wall = hours(Number(finishedAt) - Number(createdAt));
    const paid = isWarm ? PODS * wall : hours(sum(pods.map((pod) => Number(pod.endedMs) - pod.createdMs)));
    const booting = hours(sum(pods.map((pod) => Math.min(pod.readyMs, Number(pod.endedMs)) - pod.createdMs)));
    const busy = hours(1000 * sum(jobs));
    const { gpusPerPod } = RunConfig.parse({ trainer }).nodes;
    const bills = Object.entries(GPU_USD_PER_HOUR).map(([gpu, price]) => [gpu, rounded(paid * gpusPerPod * price)]);
    return {
      ...{ trainer, isWarm, gpusPerPod, jobs: jobs.length, boots: pods.length, wallHours: rounded(wall, 1) },
      podHours: { busy: rounded(busy, 1), booting: rounded(booting, 1), idle: rounded(paid - busy - booting, 1) },
      unusedShare: rounded(1 - busy / paid, 3),
      billUsd: Object.fromEntries(bills) as Record<string, number>,
    };
  } finally {
    stopping.abort();
    await stopped;
    close();
  }
}

export async function bill(): Promise<Measurement> {
  const seed = Number(process.env.BENCH_SEED ?? randomInt(MAX_SEED));
  async function played(trainer: TrainerName, isWarm: boolean) {
    const result = await withStack(["data"], (stack) => play(stack, seed, trainer, isWarm));
    console.error(JSON.stringify(result));
    return result;
  }
  const pools = [];
  for (const trainer of TRAINERS) pools.push(await played(trainer, false));
  const warm = await played("prime-rl", true);

  const value = Math.max(...pools.map(({ unusedShare }) => unusedShare));
  const wallRatio = rounded(Math.max(...pools.map(({ wallHours }) => wallHours)) / warm.wallHours, 3);
  const rows = [...pools, warm].map(({ trainer, isWarm, jobs, podHours, unusedShare, wallHours, billUsd }) => [
    ...[isWarm ? `${trainer}, kept warm` : trainer, jobs, ...Object.values(podHours), formatShare(unusedShare)],
    ...[wallHours, ...Object.values(billUsd).map(formatRoughCost)],
  ]);
  const gpus = Object.keys(GPU_USD_PER_HOUR).map((gpu) => String(gpu.split(" ").at(-1)));
  const prices = Object.entries(GPU_USD_PER_HOUR).map(([gpu, price]) => `${gpu} ${formatCost(price)}`);
  return {
    value,
    unit: "of pod time idle or booting",
    meetsTarget: value <= TARGETS.unusedShare && wallRatio <= TARGETS.wallRatio,
    details: { seed, wallRatio, pools, warm, gpuUsdPerHour: GPU_USD_PER_HOUR },
    text: [
      table(["", "jobs", "busy h", "booting h", "idle h", "unused", "wall h", ...gpus], rows),
      `The bills are at these prices of one GPU-hour: ${prices.join(", ")}.`,
      `With seed ${seed}, the wall time is ${wallRatio} times that of ${PODS} pods kept warm.`,
    ].join("\n"),
  };
}
