import type { Tx } from "../client.ts";
import type { Group } from "../generated/client.ts";
import { taskIdOf } from "./task-ids.ts";

export type NewGroup = Pick<Group, "runId" | "number" | "checkpoint" | "isHeldOut"> &
  Partial<Pick<Group, "role" | "pair">> & {
    task: string;
    instance?: number;
  };

/** Returns its episodes' ids. */
export async function createGroup(tx: Tx, { task, ...group }: NewGroup, size: number): Promise<string[]> {
  const { id: groupId, runId } = await tx.group.create({ data: { ...group, taskId: await taskIdOf(tx, task) } });
  const data = Array.from({ length: size }, (_, index) => ({ runId, groupId, number: index + 1 }));
  return (await tx.episode.createManyAndReturn({ data, select: { id: true } })).map(({ id }) => id);
}

/** Adds an episode for each that the group lacks of `size` scored ones. The errored ones stay, to be read. */
export async function replayErrored(tx: Tx, groupId: string, size: number): Promise<void> {
  const { runId, episodes } = await tx.group.update({
    where: { id: groupId },
    data: { finishedAt: null },
    include: { episodes: { select: { status: true } } },
  });
  const length = size - episodes.filter(({ status }) => status === "scored").length;
  const data = Array.from({ length }, (_, index) => ({ runId, groupId, number: episodes.length + index + 1 }));
  await tx.episode.createMany({ data });
}

/** The finished groups that have fewer than `size` scored episodes, or none for one side of a pair, with how many they lack. */
export function shortGroups(
  db: Tx,
  runId: string,
  size: number,
): Promise<(Pick<Group, "id" | "step" | "isHeldOut" | "pair"> & { missing: number })[]> {
  return db.$queryRaw`
    SELECT g.id, g.step, g."isHeldOut", g.pair, CASE WHEN g.pair IS NULL THEN ${size}::int ELSE 1 END - count(e.reward)::int AS missing
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id
    WHERE g."runId" = ${runId} AND g."finishedAt" IS NOT NULL GROUP BY g.id HAVING count(e.reward) < CASE WHEN g.pair IS NULL THEN ${size}::int ELSE 1 END`;
}

export async function finishGroup(
  tx: Tx,
  id: string,
  { hasSignal, episodes }: { hasSignal: boolean; episodes: { id: string; advantage?: number | null }[] },
): Promise<void> {
  for (const { id, advantage } of episodes) await tx.episode.updateMany({ where: { id }, data: { advantage } });
  await tx.group.update({ where: { id }, data: { hasSignal, finishedAt: new Date() } });
}
