/** Gathers what an estimate needs. It needs no key. */
import {
  addEstimates,
  budgetWarning,
  type Estimate,
  estimateRun,
  InputError,
  MAIN_MODES,
  mapRange,
  podsAtPeak,
  pricesOf,
  type Range,
  type RunConfig,
  rentsNodes,
  type TaskSummary,
  writerOf,
} from "@trainwright/core";
import { type Db, doneSoFar, evidenceFor, loadRun, type StoredRun } from "@trainwright/db";
import { describeTask, knownTasks, tasksOfRun } from "@trainwright/tasks";
import { listPricesOf } from "./prices.ts";
import type { Context } from "./trpc.ts";

/** Longer than the time between two sweeps, at each of which a worker names its nodes. */
const SEEN_TOGETHER_MS = 5000;

/** Before any worker has run, the one node is this machine. */
async function ownPrices(db: Db): Promise<(number | null)[]> {
  // A price that has just been set reaches its nodes only at the next sweep.
  const set = new Map<string | null, number>((await db.nodePrice.findMany()).map((row) => [row.name, row.usdPerHour]));
  const nodes = await db.node.findMany({ where: { isRented: false } });
  // This machine's nodes have new names at each start, and those of the start before are listed for a while yet.
  const lastSeenMs = Math.max(...nodes.map(({ seenAt }) => Number(seenAt)));
  const prices = nodes
    .filter(({ seenAt }) => lastSeenMs - Number(seenAt) < SEEN_TOGETHER_MS)
    .map((node) => set.get(node.priceName) ?? node.priceUsdPerHour);
  return prices.length > 0 ? prices : [set.get("local") ?? 0];
}

/** Built-in tasks of one size have the same limits, so the smoke test's one task stands for them all. */
const kindOf = ({ name, size, timeLimitSeconds, datasetVersion }: TaskSummary) =>
  datasetVersion === undefined ? `${size} ${timeLimitSeconds}` : name;

/** With `run`, it is of what that run has left to do. */
async function estimateOf(context: Context, config: RunConfig, run?: StoredRun): Promise<Estimate> {
  const { db } = context;
  const [tasks, known] = [await tasksOfRun(db, config), await knownTasks(db)];
  const listPrices = run?.listPrices ?? (await listPricesOf(context, config, tasks));
  const played = tasks.played.map((task) => ({
    ...describeTask(task),
    judge: task.scorer.kind === "judge" ? pricesOf(task.scorer, listPrices) : undefined,
  }));
  const kinds = known.filter(({ name }) => played.some((task) => task.name === name)).map(kindOf);
  const isLikeItsTasks = ({ taskVersions }: StoredRun) =>
    known.some((task) => Object.hasOwn(taskVersions, task.name) && kinds.includes(kindOf(task)));
  const evidence = await evidenceFor(db, config, isLikeItsTasks, run);
  const writer = writerOf(config);
  return estimateRun(
    {
      ...config,
      agent: { ...config.agent, ...pricesOf(config.agent, listPrices) },
      playbook: { ...config.playbook, ...(writer && pricesOf(writer, listPrices)) },
    },
    { played, heldOut: tasks.heldOut.map(describeTask), ownPrices: await ownPrices(db), evidence },
    run && (await doneSoFar(db, run)),
  );
}

/** For configs that share one budget, each of which is run `times` times. */
export async function estimateLaunch(context: Context, configs: RunConfig[], times = 1) {
  const arms = await Promise.all(configs.map((config) => estimateOf(context, config)));
  const runs = arms.flatMap((arm) => Array.from({ length: times }, () => arm));
  const fitting = (config: RunConfig) => (rentsNodes(config) ? config.nodes.maxPods / podsAtPeak(config) : 1);
  const estimate = addEstimates(runs, Math.min(runs.length, ...configs.map(fitting)));
  return { ...estimate, warning: budgetWarning(configs[0]?.budgetUsd, estimate) };
}

interface Spending {
  runId: string;
  status: StoredRun["status"];
  config: RunConfig;
  costUsd: number | null;
}

/** What a run has spent, and the estimate of what it has left to do. Null if it costs nothing, or has ended. */
export async function forecastOf(
  context: Context,
  { runId, status, config, costUsd }: Spending,
): Promise<Range | null> {
  if (!costUsd || !MAIN_MODES.includes(config.mode) || (status !== "running" && status !== "paused")) return null;
  try {
    const left = (await estimateOf(context, config, await loadRun(context.db, runId))).costRangeUsd;
    return left && mapRange(left, (usd) => costUsd + usd);
  } catch (error) {
    // A run whose task no longer loads says so itself, and its page must still open.
    if (error instanceof InputError) return null;
    throw error;
  }
}
