import { groupSizeOf, type RunConfig } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { type Group, Prisma } from "../generated/client.ts";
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

/** The finished groups that lack scored episodes, with how many. */
export async function shortGroups(db: Tx, runId: string, config: RunConfig) {
  const groups = await db.group.findMany({
    where: { runId, finishedAt: { not: null } },
    include: { _count: { select: { episodes: { where: { reward: { not: null } } } } } },
  });
  return groups
    .map(({ _count, ...group }) => ({ ...group, missing: groupSizeOf(config, group) - _count.episodes }))
    .filter(({ missing }) => missing > 0);
}

/** Over the episodes `e` of groups `g`. One side of a pair is played again if it errors, and needs only one reward. */
export const IS_PARTIAL = Prisma.sql`count(e.reward) < count(DISTINCT CASE WHEN g.pair IS NULL THEN e.id ELSE g.id END)`;

export async function finishGroup(
  tx: Tx,
  id: string,
  { hasSignal, episodes }: { hasSignal: boolean; episodes: { id: string; advantage?: number | null }[] },
): Promise<void> {
  for (const { id, advantage } of episodes) await tx.episode.updateMany({ where: { id }, data: { advantage } });
  await tx.group.update({ where: { id }, data: { hasSignal, finishedAt: new Date() } });
}
