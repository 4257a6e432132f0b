/** Two runs, instance by instance. An instance's own difficulty then drops out of their difference. */
import { InputError, mean, meanInterval } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { loadRun } from "../store/runs.ts";

async function playedBy(db: Tx, runId: string) {
  const { name, config, taskVersions } = await loadRun(db, runId);
  const groups = await db.group.findMany({
    where: { runId, instance: { not: null }, isHeldOut: false },
    orderBy: [{ taskId: "asc" }, { instance: "asc" }],
    include: {
      episodes: { where: { status: "scored" }, orderBy: { number: "asc" }, select: { id: true, reward: true } },
    },
  });
  const played = groups.flatMap(({ taskId: task, instance, episodes: [first, ...others] }) => {
    if (!first) return [];
    const reward = Number(mean([first, ...others].map((episode) => episode.reward)));
    const key = JSON.stringify([task, taskVersions[task], config.freshItems, instance]);
    return { key, task, instance: Number(instance), result: { reward, episodeId: first.id } };
  });
  return { run: { runId, name }, played };
}

/** A difference is the first run's reward less the second's. */
export async function viewHeadToHead(db: Tx, firstId: string, secondId: string) {
  const [first, second] = [await playedBy(db, firstId), await playedBy(db, secondId)];
  const instances = first.played.flatMap(({ key, task, instance, result }) => {
    const other = second.played.find((each) => each.key === key)?.result;
    return other ? { task, instance, first: result, second: other, difference: result.reward - other.reward } : [];
  });
  if (instances.length === 0) throw new InputError("These runs have scored no instance in common.");
  const { mean: difference, margin } = meanInterval(instances.map((each) => each.difference));
  return { first: first.run, second: second.run, instances, difference, margin };
}
