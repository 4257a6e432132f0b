/** Budgets and `stop`, on nodes of the user's own that have a price. */
import { pauseAtBudget } from "@trainwright/db";
import { expect } from "vitest";
import { type App, test } from "../support/app.ts";
import { TASK } from "../support/jobs.ts";
import { relay } from "../support/relay.ts";

const ONE_USD_A_SECOND = 3600;

/** A node on which jobs begin, and get no further while `isStuck`. */
async function stuckNode(app: App) {
  const state = { isStuck: true, starts: 0, removed: [] as string[] };
  const url = await relay(app.runtimes.nodeUrls[0], ({ method, path, forward }) => {
    if (method === "DELETE") state.removed.push(path);
    if (method === "PUT" && !path.includes("replies")) state.starts++;
    return state.isStuck && path.includes("replies") ? new Promise(() => {}) : forward();
  });
  return { state, worker: { nodeUrls: [url], nodePriceUsdPerHour: ONE_USD_A_SECOND } };
}

/** One episode, whose job is valid. */
const launch = (app: App, budgetUsd: number) => app.launch({ mode: "evaluate", seed: 3, groupSize: 1, budgetUsd });

/** Bills the job that is training as if this much more time had passed. */
async function letTimePass(app: App, seconds: number): Promise<void> {
  const data = { seconds: { increment: seconds }, costUsd: { increment: seconds } };
  await app.db.ledgerEntry.updateMany({ where: { jobId: { not: null } }, data });
}

const heldNodes = (app: App) => app.db.node.count({ where: { heldBy: { not: null } } });

test("a job that is rejoined sets aside only the time that it has left", async ({ app }) => {
  const { state, worker } = await stuckNode(app);
  const stop = app.startQuickWorker(worker);
  const run = await launch(app, 90);
  await expect.poll(() => state.starts).toBe(1);
  await letTimePass(app, 31);
  await stop();

  state.isStuck = false;
  app.startQuickWorker(worker);
  expect((await app.runEnds(run)).costUsd).toBeLessThan(90);
  expect([state.starts, state.removed.length]).toEqual([2, 1]);
});

test("a job that overruns is cut short near the budget, and does not start again by itself", async ({ app }) => {
  const { state, worker } = await stuckNode(app);
  app.startQuickWorker(worker);
  const run = await launch(app, 90);
  await expect.poll(() => state.starts).toBe(1);
  await letTimePass(app, 84 - Number((await app.api.runs.get(run)).costUsd));
  await app.runEnds(run, "paused");
  await expect.poll(async () => [state.removed.length, await heldNodes(app)]).toEqual([1, 0]);
  expect((await app.api.runs.get(run)).pauseCause).toBe("budget");

  await app.api.runs.resume(run);
  await app.runEnds(run, "paused");
  expect([state.starts, await app.api.runs.jobs(run)]).toMatchObject([1, [{ status: "queued" }]]);
});

test("stop ends the job of a run that is paused at its budget, and jobs written by hand", async ({ app }) => {
  const { state, worker } = await stuckNode(app);
  app.startQuickWorker(worker);
  const run = await launch(app, 1000);
  await expect.poll(() => state.starts).toBe(1);
  await pauseAtBudget(app.db, run.runId);
  const job = await app.api.jobs.submit({ task: TASK.name, files: TASK.referenceJob });

  expect(await app.api.compute.stop({})).toEqual({ runs: 0, jobs: 1, pods: 0 });
  await expect.poll(async () => [state.removed.length, await heldNodes(app)]).toEqual([1, 0]);
  expect([(await app.api.runs.get(run)).pauseCause, (await app.api.jobs.get(job)).status]).toEqual([
    "stopped",
    "cancelled",
  ]);

  state.isStuck = false;
  await app.api.runs.resume(run);
  expect((await app.runEnds(run)).steps).toMatchObject([{ episodes: 1 }]);
});
