/** Our Tinker runtime, through the real SDK, against SkyRL's Tinker-compatible server. */
import { dirname, join } from "node:path";
import { DEFAULT_RUN_CONFIG } from "@trainwright/core";
import { checkpointDigest, getArtifact } from "@trainwright/db";
import { ensureTinker, ensureVenv, fromCondaForge, RUNTIME, readEnv } from "@trainwright/services";
import { expect } from "vitest";
import { realTest as test } from "../support/app.ts";
import { startRuntime, startServer } from "../support/program.ts";
import { serve } from "../support/serve.ts";

const MODEL = join(RUNTIME, "models/nano-agent");
const PRICES = { inputPriceUsdPerMillion: 1, outputPriceUsdPerMillion: 1, trainPriceUsdPerMillion: 1 };
const ON_TINKER = {
  episode: DEFAULT_RUN_CONFIG.episode,
  budgetUsd: 10,
  agent: { model: `tinker:${MODEL}`, ...PRICES },
};
const env = readEnv();

const startTinkerRuntime = (python: string, TINKER_BASE_URL: string, TINKER_API_KEY = "tml-test") =>
  startRuntime(python, ["trainwright_runtime.on_tinker"], { TINKER_BASE_URL, TINKER_API_KEY, TINKER_TELEMETRY: "0" });

test("a short nano run trains its agent on SkyRL, and a fork starts from its checkpoint", {
  timeout: 3_600_000,
}, async ({ app }) => {
  // SkyRL cannot answer the SDK that the product pins, so the runtime gets this venv's older one.
  const packages = ["skyrl[tinker,jax]==0.3.0", "tinker==0.24.1", "torch==2.13.0", "psutil", "uv"];
  const python = await ensureVenv(env, "skyrl", packages, await fromCondaForge(env, "python", "python=3.12"));
  const bin = dirname(python);
  const skyrl = await startServer({
    // It must be started by `uv run`, as it starts its engine in the same way.
    command: (port, folder) => [
      ...([join(bin, "uv"), "run", "--no-project", "-m", "skyrl.tinker.api"] as const),
      ...["--base-model", MODEL, "--backend", "jax", "--host", "127.0.0.1", "--port", String(port)],
      ...["--backend-config", JSON.stringify({ max_lora_adapters: 6, max_lora_rank: 8 })],
      ...["--database-url", `sqlite:///${folder}/tinker.db`, "--checkpoints-base", join(folder, "checkpoints")],
    ],
    health: "/api/v1/healthz",
    env: { VIRTUAL_ENV: dirname(bin), PATH: `${bin}:${env.PATH}` },
  });
  app.startQuickWorker({ tinkerUrl: await startTinkerRuntime(python, skyrl) });
  await app.workerAnswers();

  // Synchronous, because sampling an older checkpoint there would roll the trainer back.
  const config = { ...ON_TINKER, seed: 3, steps: 2, groupSize: 8, maxStepsOffPolicy: 0, learningRate: 1e-3 };
  const run = await app.launch(config);
  await expect.poll(async () => (await app.api.runs.get(run)).status, { timeout: 3_000_000 }).not.toBe("running");
  expect((await app.runEnds(run)).steps).toMatchObject([{ episodes: 8 }, { episodes: 8 }]);
  expect(await app.db.job.count({ where: { status: "succeeded" } })).toBeGreaterThan(0);
  for (const step of [1, 2]) {
    const { metrics } = await app.api.runs.step({ ...run, step });
    expect(metrics?.tokens).toBeGreaterThan(0);
    expect(metrics?.kl, "it trains on the ids and logprobs that it sampled").toBeLessThan(0.01);
  }
  const stored = JSON.parse(String(await getArtifact(app.db, await checkpointDigest(app.db, run.runId, 2))));
  expect([stored.statePath, stored.samplerPath]).toEqual(Array(2).fill(expect.stringMatching(/^tinker:\/\//)));

  const fork = await app.launch({ ...config, steps: 1, loss: "ppo" }, { ...run, step: 1 });
  await app.runEnds(fork);
  const { metrics } = await app.api.runs.step({ ...fork, step: 1 });
  expect([Number(metrics?.tokens) > 0, Number(metrics?.kl) < 0.01]).toEqual([true, true]);
});

test.for([
  ["tml-wrong", 401, "Tinker refused TINKER_API_KEY"],
  ["not-a-key", 401, "Tinker refused TINKER_API_KEY"],
  ["tml-test", 402, "Tinker wants payment"],
] as const)(
  "with the pinned SDK, the key %s and a %i fail at launch",
  async ([key, status, message], { app, onTestFinished }) => {
    const service = await serve(() => Response.json({ detail: "No." }, { status }));
    onTestFinished(service.close);
    app.startWorker({ tinkerUrl: await startTinkerRuntime(await ensureTinker(env), service.url, key) });
    await app.workerAnswers();
    await expect(app.launch(ON_TINKER)).rejects.toThrow(message);
    expect(await app.db.run.count()).toBe(0);
  },
);
