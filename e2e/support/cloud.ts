import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type PoolSettings, RuntimeClient } from "@trainwright/compute";
import { newPrivateKey } from "@trainwright/compute/ssh-key";
import { expect, onTestFinished, vi } from "vitest";
import { compile } from "../../packages/services/src/compiled.mjs";
import { type App, realTest as realRuntimeTest, test as standInTest } from "./app.ts";
import { runtimePython } from "./machine.ts";
import { temporaryFolder } from "./program.ts";
import { FakeRunpod, RUNPOD_KEY } from "./runpod.ts";

export const ssh = { privateKey: newPrivateKey(), python: await runtimePython() };
/** Enough for a pod to be lost in mid-job. */
export const POD_JOB_STEPS = 4;
export const ON_PODS = { budgetUsd: 100, nodes: { provider: "runpod" as const, maxPods: 1 } };

const withRunpod = (on: typeof standInTest) =>
  on.extend<{ runpod: FakeRunpod }>({
    // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
    async runpod({}, use) {
      const runpod = await new FakeRunpod().start();
      await use(runpod);
      await runpod.close();
    },
  });
export const test = withRunpod(standInTest);
export const realTest = withRunpod(realRuntimeTest);

async function pythonScript(text: string): Promise<string> {
  const file = join(await temporaryFolder(), "python");
  writeFileSync(file, `#!/bin/sh\n${text}`, { mode: 0o755 });
  return file;
}

/** A Python for a pod, which starts the stand-in when it is asked for the runtime. */
async function standInPython(): Promise<string> {
  const program = await compile("e2e/support/stand-in/on-host.ts");
  return pythonScript(`[ "$2" != trainwright_runtime ] || exec "${process.execPath}" "${program}" "$@"
exec "${ssh.python}" "$@"`);
}

/** A Python for a pod, whose real runtime starts at once, but outside the pod's own namespaces. */
export function warmPython(): Promise<string> {
  const settings = ["PYTHONPATH", "WARM_PYTHON", "WARM_PYTHON_SOCKET"].map(
    (name) => `${name}="${process.env[name] ?? ""}"`,
  );
  return pythonScript(`${settings.join(" ")} exec "${ssh.python}" "$@"`);
}

interface PodWorkerOptions {
  apiKey?: string;
  python?: string;
  jobSteps?: number;
  primeRl?: string;
  tinkerUrl?: string;
}

/** A worker with no node of its own. It resolves once the worker would answer a launch's checks. */
export async function startPodWorker(
  app: App,
  runpod: FakeRunpod,
  timing: Partial<PoolSettings["timing"]> = {},
  { apiKey = RUNPOD_KEY, python, jobSteps = POD_JOB_STEPS, primeRl, tinkerUrl }: PodWorkerOptions = {},
) {
  python ??= app.runtimes.hasRealNodes ? ssh.python : await standInPython();
  const stop = app.startWorker({
    nodeUrls: [],
    maxFailures: 8,
    sweepEveryMs: 700,
    jobSteps,
    tinkerUrl,
    pool: {
      ssh: { ...ssh, python },
      runpod: { apiKey, baseUrl: runpod.url, registryUrl: runpod.registryUrl, primeRl },
      timing,
    },
  });
  await app.workerAnswers(0);
  return stop;
}

/** No relay can stand in front of a pod, as the worker finds it by itself. If `hook` throws, so does the call. */
export function beforeRuntimeCalls(hook: (path: string) => unknown): void {
  const { call } = RuntimeClient.prototype;
  const spy = vi.spyOn(RuntimeClient.prototype, "call").mockImplementation(async function (
    this: RuntimeClient,
    ...args
  ) {
    await hook(args[1]);
    return call.apply(this, args);
  });
  onTestFinished(() => spy.mockRestore());
}

export async function allPodsEnd(app: App): Promise<void> {
  await expect.poll(() => app.db.node.count({ where: { isRented: true, state: { not: "ended" } } })).toBe(0);
}

export const nodeLog = async (app: App) =>
  (await app.api.compute.get()).log
    .map(({ text }) => text)
    .reverse()
    .join("\n");
