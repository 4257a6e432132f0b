import { DEFAULT_RUN_CONFIG, sum } from "@trainwright/core";
import { pruneRun, putArtifact } from "@trainwright/db";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/app.ts";
import { serve } from "../support/serve.ts";
import { tinkerStandIn } from "../support/tinker.ts";

const PRICES = {
  inputPriceUsdPerMillion: 1000,
  cachedPriceUsdPerMillion: 100,
  outputPriceUsdPerMillion: 2000,
  trainPriceUsdPerMillion: 500,
};
const ON_TINKER = {
  episode: DEFAULT_RUN_CONFIG.episode,
  seed: 3,
  groupSize: 8,
  agent: { model: "tinker:nano-agent", ...PRICES },
};

async function webhook() {
  const events: { event: string; text: string }[] = [];
  let failures = 1;
  const { url, close } = await serve(
    ({ body }) => new Response(null, { status: failures-- > 0 ? 503 : events.push(body) && 204 }),
  );
  onTestFinished(close);
  return { url, events };
}

test("with many turns in flight a run pauses below its budget, and a higher one lets it finish", async ({ app }) => {
  const { url, events } = await webhook();
  app.startQuickWorker({ tinkerUrl: await tinkerStandIn(app), webhook: { url, stallSeconds: 3600 } });
  await app.workerAnswers();
  const run = await app.launch({ ...ON_TINKER, budgetUsd: 1.2 });
  expect(await app.runEnds(run, "paused")).toMatchObject({ isOverBudget: true });
  await expect.poll(() => app.db.lease.count({ where: run })).toBe(0);
  const { costUsd } = await app.api.runs.get(run);
  expect(costUsd).toBeGreaterThan(0);
  expect(costUsd).toBeLessThan(1.2);
  await expect
    .poll(() => events)
    .toMatchObject([{ event: "paused", text: expect.stringContaining("budget of $1.20") }]);

  await app.api.runs.resume({ ...run, budgetUsd: 1000 });
  const ended = await app.runEnds(run);
  expect(ended.steps, "the pause cost no episode").toMatchObject([{ episodes: 8 }]);
  const [turns, updates] = (await app.api.runs.costs(run)).kinds;
  const { inputTokens = 0, cachedTokens = 0, outputTokens = 0 } = turns ?? {};
  const parts = [
    (inputTokens - cachedTokens) / 1000,
    cachedTokens / 10_000,
    outputTokens / 500,
    Number(updates?.inputTokens) / 2000,
  ];
  expect(Math.min(...parts)).toBeGreaterThan(0);
  expect(ended.costUsd).toBeCloseTo(sum(parts), 9);
  expect(ended.costUsd).toBeGreaterThan(1.2);
  await expect.poll(() => events.map(({ event }) => event)).toEqual(["paused", "completed"]);
});

test("turns that each fit the budget, and together do not, are not all sent", async ({ app }) => {
  // No turn is ever answered, so nothing is spent, and only what is set aside can stop the rest.
  const state = { pause: "No capacity", samples: 0 };
  app.startWorker({ tinkerUrl: await tinkerStandIn(app, state) });
  await app.workerAnswers();
  const run = await app.launch({ ...ON_TINKER, budgetUsd: 1.2 });
  const isDecided = async () => state.samples === ON_TINKER.groupSize || (await app.api.runs.get(run)).isOverBudget;
  await expect.poll(isDecided).toBe(true);
  const { _sum } = await app.db.lease.aggregate({ _sum: { reservedUsd: true } });
  expect(_sum.reservedUsd).toBeGreaterThan(0);
  expect(_sum.reservedUsd).toBeLessThanOrEqual(1.2);
});

test("a pause at Tinker is shown on the run, and the webhook hears of the stall", async ({ app }) => {
  const { url, events } = await webhook();
  const state = { pause: "Sampling is paused. Reason: no capacity" };
  app.startWorker({ tinkerUrl: await tinkerStandIn(app, state), webhook: { url, stallSeconds: 3600 } });
  await app.workerAnswers();
  const run = await app.launch({ ...ON_TINKER, groupSize: 2, budgetUsd: 1000 });
  await expect.poll(() => app.db.episodeEvent.count()).toBe(4);
  await expect.poll(async () => (await app.api.runs.get(run)).delay).toBe(`Tinker says: ${state.pause}`);
  await app.db.run.updateMany({ data: { activeAt: new Date(0) } });
  await expect.poll(() => events).toMatchObject([{ event: "stalled", text: expect.stringContaining("no capacity") }]);
});

test("the forecast follows what finished episodes have cost", async ({ app }) => {
  app.startWorker({ tinkerUrl: await tinkerStandIn(app) });
  await app.workerAnswers();
  const run = await app.launch({ ...ON_TINKER, steps: 1000, groupSize: 2, episode: { maxTurns: 1 }, budgetUsd: 1e6 });
  await expect.poll(async () => (await app.api.runs.get(run)).stepsDone).toBeGreaterThan(0);
  await app.api.runs.pause(run);
  await expect.poll(() => app.db.episode.count({ where: { status: { in: ["playing", "waiting"] } } })).toBe(0);
  const [{ costUsd, forecastUsd }, scored] = [
    await app.api.runs.get(run),
    await app.db.episode.count({ where: { status: "scored" } }),
  ];
  expect(forecastUsd).toBeCloseTo((Number(costUsd) / scored) * 2000, 6);
});

test("stopping everything cuts short the turns in flight, and resuming takes them up", async ({ app }) => {
  const state: { pause?: string } = { pause: "It never answers" };
  app.startWorker({ tinkerUrl: await tinkerStandIn(app, state) });
  await app.workerAnswers();
  const run = await app.launch({
    ...ON_TINKER,
    groupSize: 2,
    episode: { maxTurns: 1, maxTurnTokens: 96 },
    budgetUsd: 1000,
  });
  await expect.poll(() => app.db.episodeEvent.count()).toBe(4);
  await app.api.compute.stop({});
  await expect.poll(() => app.bus.queues.get("playEpisode").getActiveCount()).toBe(0);
  state.pause = undefined;
  await app.api.runs.resume(run);
  expect((await app.runEnds(run)).steps).toMatchObject([{ episodes: 2 }]);
});

test("a pruned or deleted checkpoint goes from Tinker too, unless a fork names it, and the rest expire", async ({
  app,
}) => {
  const state = { discarded: [] as string[], keepSeconds: [] as number[] };
  const stop = app.startQuickWorker({ tinkerUrl: await tinkerStandIn(app, state) });
  await app.workerAnswers();
  const config = {
    ...ON_TINKER,
    groupSize: 2,
    episode: { maxTurns: 1 },
    budgetUsd: 1000,
    keep: { recentSteps: 1, hostedDays: 2 },
  };
  const run = await app.launch({ ...config, steps: 3, maxStepsOffPolicy: 0 });
  await app.runEnds(run);
  expect(new Set(state.keepSeconds)).toEqual(new Set([172_800]));
  await stop();

  // Tied groups left the weights as they were, so each step is given its own.
  await app.db.checkpoint.deleteMany();
  const digests: string[] = [];
  for (const step of [0, 1, 2, 3]) {
    digests.push(await putArtifact(app.db, Buffer.from(`the paths of step ${step}`)));
    await app.db.checkpoint.create({ data: { ...run, step, digest: String(digests[step]) } });
  }
  app.startQuickWorker({ tinkerUrl: await tinkerStandIn(app, state) });
  await app.workerAnswers();
  const fork = await app.launch(config, { ...run, step: 2 });
  // It names the checkpoint from its birth, and the stand-in could not sample from these weights.
  await app.api.runs.cancel(fork);
  await pruneRun(app.db, run.runId);
  await expect.poll(() => app.db.discard.count()).toBe(0);
  expect(state.discarded).toEqual([digests[1]]);

  await app.api.runs.delete(run);
  const stored = () => app.db.artifact.findMany({ where: { digest: { in: digests } } });
  await expect.poll(stored).toMatchObject([{ digest: digests[2] }]);
  expect(state.discarded.sort()).toEqual([digests[0], digests[1], digests[3]].sort());
});
