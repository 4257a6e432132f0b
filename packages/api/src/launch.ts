/** What is known of a run before it starts. */
import { estimateRun, type LaunchCheck, type RunConfig } from "@trainwright/core";
import { experienceFor } from "@trainwright/db";
import { tasksOfRun } from "@trainwright/tasks";
import type { Context } from "./trpc.ts";

const ANSWER_TIMEOUT_MS = 30_000;
const NO_WORKER: LaunchCheck = {
  name: "Worker",
  result: "failed",
  detail: "No worker answers, so the run would wait.",
};

/** Only a worker holds the keys and reaches the nodes, so the question goes to one. */
export async function checkLaunch({ db, bus }: Context, config: RunConfig): Promise<LaunchCheck[]> {
  if ((await bus.queues.get("checkLaunch").getWorkersCount()) === 0) return [NO_WORKER];
  const { id } = await db.launchCheck.create({ data: { configJson: JSON.stringify(config) } });
  try {
    await bus.queues.enqueue("checkLaunch", id);
    for await (const _ of bus.live.watch([`check:${id}`], AbortSignal.timeout(ANSWER_TIMEOUT_MS))) {
      const { resultJson } = await db.launchCheck.findUniqueOrThrow({ where: { id } });
      if (resultJson) return JSON.parse(resultJson);
    }
    return [NO_WORKER];
  } finally {
    await db.launchCheck.delete({ where: { id } });
  }
}

export async function estimateLaunch({ db }: Context, config: RunConfig) {
  const { played, heldOut } = await tasksOfRun(db, config);
  const limits = {
    timeLimitSeconds: Math.max(...played.map((task) => task.limits.timeLimitSeconds)),
    heldOutTasks: heldOut.length,
    nodePrices: (await db.node.findMany()).map(({ priceUsdPerHour }) => priceUsdPerHour),
  };
  return estimateRun(config, limits, await experienceFor(db, config));
}
