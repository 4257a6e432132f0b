/** The `app` fixture: an empty database and Redis, the API, and workers that a test starts and stops. */
import { type Api, adapterExporter, createCaller } from "@trainwright/api";
import { DEFAULT_TIMING, Pool, type PoolSettings, RuntimeClient } from "@trainwright/compute";
import type { Files, RunConfigInput } from "@trainwright/core";
import { type Db, type Eval, type RunStatus, UNFINISHED_JOB } from "@trainwright/db";
import { type Engine, work } from "@trainwright/engine";
import { checkpointFolder, jobModelFolder } from "@trainwright/exports";
import { type Bus, connectBus } from "@trainwright/queue";
import { drawFromReasoningGym, playTaskset, RUNTIME } from "@trainwright/services";
import { pino } from "pino";
import { test as base, expect, onTestFinished } from "vitest";
import { Scorer } from "../../packages/engine/src/evals/scorer.ts";
import { TASK } from "./jobs.ts";
import { RUNTIME_TOKEN, type Runtimes, realAgentRuntimes, realRuntimes, standInRuntimes } from "./runtimes.ts";
import { sandbox } from "./sandbox.ts";
import { ShortJobsPool } from "./short-jobs.ts";
import { clearStores, type Stores, storesOn } from "./stores.ts";

/** TASK's baselines, by whether a real runtime measured them. */
const measured = new Map<boolean, Eval[]>();

interface WorkerOptions {
  policyUrl?: string;
  nodeUrls?: string[];
  nodePriceUsdPerHour?: number | null;
  maxFailures?: number;
  jobSteps?: number;
  /** A sweep is some fifty queries, so only a test that waits for many of them should have them sooner. */
  sweepEveryMs?: number;
  keepsSpareSandbox?: boolean;
  tinkerUrl?: string;
  reasoningGym?: Engine["reasoningGym"];
  verifiers?: Engine["verifiers"];
  disk?: Engine["disk"];
  webhook?: Engine["webhook"];
  trackers?: Engine["trackers"];
  pool?: { [Part in keyof PoolSettings]?: Partial<PoolSettings[Part]> };
  apis?: Partial<Engine["apis"]>;
}

export class App {
  readonly databaseUrl: string;
  readonly db: Db;
  readonly redisUrl: string;
  readonly bus: Bus;
  readonly api: Api;
  private readonly stops: (() => Promise<void>)[] = [];

  constructor(
    { databaseUrl, db, redisUrl }: Stores,
    readonly runtimes: Runtimes,
  ) {
    [this.databaseUrl, this.db, this.redisUrl] = [databaseUrl, db, redisUrl];
    this.bus = connectBus(redisUrl, () => {});
    this.api = createCaller({ db: this.db, bus: this.bus });
  }

  modelOf(jobId: string) {
    return jobModelFolder(this.db, jobId, adapterExporter(this));
  }

  agentOf(runId: string, step: number) {
    return checkpointFolder(this.db, runId, step, adapterExporter(this));
  }

  /** Returns the function that stops it. */
  startWorker(options: WorkerOptions = {}): () => Promise<void> {
    const [{ policyUrl, nodeUrls }, token] = [{ ...this.runtimes, ...options }, RUNTIME_TOKEN];
    const {
      nodePriceUsdPerHour = 0,
      maxFailures = 3,
      sweepEveryMs = 2000,
      pool,
      jobSteps,
      keepsSpareSandbox = false,
    } = options;
    const settings: PoolSettings = {
      local: { urls: nodeUrls, token, priceUsdPerHour: nodePriceUsdPerHour },
      remote: { urls: [], token, ...pool?.remote },
      ssh: { hosts: [], privateKey: "", runtimeFolder: RUNTIME, ...pool?.ssh },
      runpod: { baseUrl: "", device: "cpu", ...pool?.runpod },
      slurm: { env: {}, ...pool?.slurm },
      timing: { ...DEFAULT_TIMING, reconcile: 0.1, retry: 0.5, ...pool?.timing },
    };
    const stopping = new AbortController();
    const engine: Engine = {
      db: this.db,
      bus: this.bus,
      sandbox,
      reasoningGym: options.reasoningGym ?? drawFromReasoningGym,
      verifiers: options.verifiers ?? playTaskset,
      log: pino({ level: process.env.TEST_LOG_LEVEL ?? "silent" }),
      policy: { url: policyUrl, token, priceUsdPerMillionTokens: 0 },
      tinkerUrl: options.tinkerUrl,
      pool: jobSteps ? new ShortJobsPool(this.db, settings, jobSteps) : new Pool(this.db, settings),
      disk: options.disk ?? { folders: [], minFreeBytes: 0 },
      webhook: options.webhook ?? { stallSeconds: 3600 },
      trackers: options.trackers ?? {},
      apis: { openai: {}, anthropic: {}, stallMs: 240_000, ...options.apis },
      retry: { maxFailures, firstDelayMs: 10 },
      codeVersion: "test",
      stopping: stopping.signal,
    };
    const stopped = work(engine, { redisUrl: this.redisUrl, episodeConcurrency: 48, sweepEveryMs, keepsSpareSandbox });
    const stop = () => {
      stopping.abort();
      return stopped;
    };
    this.stops.push(stop);
    return stop;
  }

  startQuickWorker(options: WorkerOptions = {}): () => Promise<void> {
    return this.startWorker({ ...options, jobSteps: 1 });
  }

  /** Waits until a launch's checks would find a worker, and this many nodes. */
  async workerAnswers(nodes = 1): Promise<void> {
    await expect.poll(() => this.db.node.count({ where: { healthyAt: { not: null } } })).toBeGreaterThanOrEqual(nodes);
    await expect.poll(() => this.bus.queues.get("answer").getWorkersCount()).toBeGreaterThan(0);
  }

  /** Stores TASK's baselines, which are measured once in each process. */
  async storeBaselines(): Promise<void> {
    const { db, runtimes } = this;
    const data = measured.get(runtimes.hasRealNodes);
    if (data) return void (await db.eval.createMany({ data }));
    await this.scorer().everyUntrained();
    measured.set(runtimes.hasRealNodes, await db.eval.findMany());
  }

  scorer(): Scorer {
    const [engine, runtime] = [{ db: this.db, sandbox }, this.connect(this.runtimes.nodeUrls[0])];
    return new Scorer({ engine, runtime, node: { priceUsdPerHour: 0 }, task: TASK, split: "hidden" });
  }

  connect(url = this.runtimes.policyUrl): RuntimeClient {
    return new RuntimeClient(url, RUNTIME_TOKEN, this.db);
  }

  /** A small run. Speed is unpaid, so its rewards do not depend on the machine. */
  async launch(config: RunConfigInput = {}, from?: { runId: string; step: number }): Promise<{ runId: string }> {
    const small = {
      tasks: [TASK.name],
      heldOutFamilies: [],
      steps: 1,
      groupsPerStep: 1,
      groupSize: 2,
      reward: { speedWeight: 0 },
    };
    const { runId } = await this.api.runs.launch({ config: { ...small, ...config }, from });
    return { runId };
  }

  /** Waits until the run stops running, and checks why it did. */
  async runEnds(run: { runId: string }, status: RunStatus = "completed") {
    await expect.poll(() => this.db.run.count({ where: { id: run.runId, status: "running" } })).toBe(0);
    const ended = await this.api.runs.get(run);
    expect(ended.status, ended.pauseReason ?? undefined).toBe(status);
    return ended;
  }

  async jobEnds(job: { jobId: string }) {
    await expect.poll(() => this.db.job.count({ where: { id: job.jobId, status: UNFINISHED_JOB } })).toBe(0);
    return { ...(await this.api.jobs.get(job)), reward: (await this.api.jobs.reward(job))?.reward };
  }

  async runJob(files: Files, task = TASK.name) {
    return this.jobEnds(await this.api.jobs.submit({ task, files }));
  }

  async close(): Promise<void> {
    await Promise.all(this.stops.map((stop) => stop()));
    await this.bus.close();
  }
}

/** A second home beside a test's own, such as one that is restored from a backup. */
export async function openApp(url: string, runtimes: Runtimes): Promise<App> {
  const app = new App(await storesOn(url), runtimes);
  onTestFinished(() => app.close().then(() => app.db.$disconnect()));
  return app;
}

function testOn(startRuntimes: () => Promise<Runtimes>) {
  return base.extend<{ runtimes: Runtimes; app: App }>({
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
    runtimes: async ({}, use) => use(await startRuntimes()),
    async app({ runtimes }, use) {
      const app = new App(await clearStores(), runtimes);
      await app.storeBaselines();
      // A home draws its own secret, and with it other items. A test must meet the same ones every time.
      await app.db.secret.create({ data: { name: "items", value: "1" } });
      await use(app);
      await app.close();
    },
  });
}

/** For what happens around training. Its runtimes are stand-ins, whose scores mean nothing. */
export const test = testOn(standInRuntimes);
/** For what the nano agent does, and how it is updated. Its jobs go to stand-ins. */
export const agentTest = testOn(realAgentRuntimes);
/** For a test that asserts learning, a score, or the runtime's own words. */
export const realTest = testOn(realRuntimes);
