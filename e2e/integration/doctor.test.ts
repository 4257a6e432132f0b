/** The cloud check, with a fault planted in each link in turn. */
import { realpathSync } from "node:fs";
import type { RunConfigInput } from "@trainwright/core";
import { expect } from "vitest";
import type { App } from "../support/app.ts";
import { allPodsEnd, beforeRuntimeCalls, realTest, ssh, startPodWorker, test, warmPython } from "../support/cloud.ts";
import { TASK } from "../support/jobs.ts";
import { primeRlVenv, standInPrograms } from "../support/prime-rl.ts";
import { A40, A5000, A6000, type FakeRunpod, problem, RTX_4090, RUNPOD_KEY } from "../support/runpod.ts";
import { tinkerStandIn } from "../support/tinker.ts";

const MODEL = "nano-small";
const PYTHON_WITHOUT_PACKAGES = realpathSync(ssh.python);
const PRICES = { inputPriceUsdPerMillion: 1, outputPriceUsdPerMillion: 2, trainPriceUsdPerMillion: 3 };
const CONFIG: RunConfigInput = {
  preset: "cloud",
  mode: "doctor",
  budgetUsd: 1,
  tasks: [TASK.name],
  baseModels: [MODEL],
  agent: { model: "tinker:nano-agent", ...PRICES },
};
const LINKS = [
  ...["Tinker key", "Runpod key", "Image", "Tinker sample", "Tinker update", "Pod", "SSH", "Runtime", "Base model"],
  ...["Step on built-in", "Eval after built-in", "Step on prime-rl", "Eval after prime-rl", "Pod ends itself"],
];

interface Plant {
  config?: RunConfigInput;
  worker?: { apiKey?: string; python?: string };
  timing?: Record<string, number>;
  tinkerRefuses?: string;
  programs?: Record<string, string>;
  runpod?: Partial<FakeRunpod>;
  /** The start of a path at which the pod's runtime fails. */
  runtimeFails?: string;
}

async function check(app: App, runpod: FakeRunpod, plant: Plant = {}) {
  Object.assign(runpod, plant.runpod);
  beforeRuntimeCalls((path) => {
    if (plant.runtimeFails && path.startsWith(plant.runtimeFails))
      throw new Error("CUDA error: an illegal memory access");
  });
  const tinker = { refuses: plant.tinkerRefuses, discarded: [] as string[] };
  const primeRl = app.runtimes.hasRealNodes
    ? await primeRlVenv({ ...(await standInPrograms(app, MODEL)), ...plant.programs })
    : undefined;
  await startPodWorker(
    app,
    runpod,
    { log: 1, ...plant.timing },
    { ...plant.worker, jobSteps: 1, primeRl, tinkerUrl: await tinkerStandIn(app, tinker) },
  );

  const { runId } = await app.api.runs.launch({ config: { ...CONFIG, ...plant.config } });
  await expect.poll(async () => (await app.api.compute.diagnosis({ runId }))?.isFinished).toBe(true);
  await allPodsEnd(app);
  await expect.poll(() => app.db.discard.count()).toBe(0);
  const diagnosis = await app.api.compute.diagnosis({});
  if (!diagnosis) throw new Error("There is no check.");
  expect([runpod.running, runpod.pods.length <= 1]).toEqual([[], true]);
  expect(diagnosis.report).not.toMatch(RegExp(`${RUNPOD_KEY}|tml-0123|key-of-`));
  const named = (result: string) => diagnosis.links.filter((link) => link.result === result).map(({ name }) => name);
  return { ...diagnosis, named, discarded: tinker.discarded };
}

realTest(
  "with nothing wrong every link passes, cheapest first, and nothing is left that costs",
  async ({ app, runpod }) => {
    runpod.podKeyMay = "use GraphQL";
    const { ok, named, report, costUsd, discarded } = await check(app, runpod);
    expect(named("ok"), report).toEqual(LINKS);
    expect([ok, discarded.length]).toEqual([true, 2]);
    expect(costUsd).toBeGreaterThan(runpod.billUsd());
    expect(report).toMatch(/### Pod ends itself: ok.*maxPods = 1.*Asked to end itself/s);
  },
);

test("a missing budget and a missing key are named together, and nothing is spent", async ({ app, runpod }) => {
  const { ok, named, report, costUsd } = await check(app, runpod, {
    config: { budgetUsd: undefined },
    worker: { apiKey: "" },
  });
  expect([ok, named("ok"), named("failed"), costUsd]).toEqual([false, ["Tinker key"], ["Runpod key"], 0]);
  expect(report).toMatch(/RUNPOD_API_KEY is not set. Put it in .env.*add --budget 1/s);
});

/** With no stock, the links after Tinker's take no time. */
const NO_STOCK = { outOfStock: new Set<string>([A5000, A40, RTX_4090, A6000]) };
const NO_CREDIT: Partial<FakeRunpod> = {
  intercept: ({ method }) => (method === "POST" ? problem(402, "balance too low") : undefined),
};

async function expectBlamed(
  [failed, words, plant]: [string[], string, Plant],
  { app, runpod }: { app: App; runpod: FakeRunpod },
) {
  const { ok, named, links, report } = await check(app, runpod, plant);
  expect([ok, named("failed")], report).toEqual([false, failed]);
  expect(links.find(({ name }) => name === failed[0])).toMatchObject({
    detail: expect.stringContaining(words),
    advice: expect.any(String),
  });
  const before = links.slice(
    0,
    links.findIndex(({ name }) => name === failed[0]),
  );
  expect(before.filter(({ result }) => result !== "ok")).toEqual([]);
}

test.for<[string[], string, Plant]>([
  [["Tinker key", "Pod"], "Tinker refused", { tinkerRefuses: "/policy/models", runpod: NO_STOCK }],
  [["Runpod key"], "refused RUNPOD_API_KEY", { worker: { apiKey: "rpa_wrong" } }],
  [["Image"], "does not exist", { config: { nodes: { image: "ghcr.io/nobody/nothing:1" } } }],
  [["Tinker sample", "Pod"], "for [secret]", { tinkerRefuses: "/policy/sample", runpod: NO_STOCK }],
  [["Tinker update", "Pod"], "Tinker refused", { tinkerRefuses: "/policy/update", runpod: NO_STOCK }],
  [["Pod"], "out of stock", { runpod: NO_STOCK }],
  [["Pod"], "balance too low", { runpod: NO_CREDIT }],
])("a fault in %j is named: %s", (row, { app, runpod }) => expectBlamed(row, { app, runpod }));

test.for<[string[], string, Plant]>([
  [["Pod"], "budget has no room", { config: { budgetUsd: 0.005 } }],
  [["Pod"], "python3: not found", { runpod: { commandOf: () => "echo sh: python3: not found; sleep 600" } }],
  [["SSH"], "Could not start sshd", { runpod: { commandOf: ({ args }) => `unset PUBLIC_KEY; ${args}` } }],
  [["SSH"], "refused the key", { runpod: { commandOf: ({ args }) => `PUBLIC_KEY=another ${args}` } }],
  [["Runtime"], "The runtime did not start", { worker: { python: PYTHON_WITHOUT_PACKAGES } }],
  [["Base model"], "no-such-model", { config: { baseModels: ["/no-such-model"] } }],
  [["Step on built-in"], "CUDA error", { runtimeFails: "/jobs/", config: { trainer: "built-in" } }],
  [["Eval after built-in"], "CUDA error", { runtimeFails: "/v1/chat", config: { trainer: "built-in" } }],
  [
    ["Pod ends itself"],
    "cannot end itself",
    { runpod: { podKeyMay: "nothing" }, timing: { selfEnd: 3 }, config: { trainer: "built-in" } },
  ],
])("a fault on the pod, in %j, is named: %s", (row, { app, runpod }) => expectBlamed(row, { app, runpod }));

realTest.for<[string[], string, Plant]>([
  [["Step on prime-rl"], "holds prime-rl 0.9.0", { programs: { python: "echo 0.9.0 0123456789ab" } }],
  [["Step on prime-rl"], "NCCL error", { programs: { rl: "echo NCCL error; exit 1" } }],
  [["Eval after prime-rl"], "vLLM did not start", { programs: { vllm: "exit 1" } }],
])("a fault of prime-rl's, in %j, is named: %s", async ([failed, words, plant], { app, runpod }) =>
  expectBlamed([failed, words, { ...plant, worker: { python: await warmPython() } }], { app, runpod }),
);

test("a check that is stopped ends its pod, and says what it did not try", async ({ app, runpod }) => {
  const checking = check(app, runpod, { runpod: { hasMachines: false } });
  await expect.poll(() => runpod.running.length).toBe(1);
  await app.api.compute.stop({});
  const { ok, named } = await checking;
  expect([ok, named("failed"), named("skipped")]).toEqual([false, [], LINKS.slice(LINKS.indexOf("Pod"))]);
});
