/** The episodes that an imitation learns from. */

import { type Message, type RunConfig, type ToolSchema, toMessages, withoutPlaybook } from "@trainwright/core";
import type { Db, Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import { loadTranscript } from "./episodes.ts";
import { createRun, loadRun } from "./runs.ts";
import { taskIds, taskNames } from "./task-ids.ts";

const SLOW = { timeout: 600_000 };

export interface Conversation {
  messages: Message[];
  tools: ToolSchema[];
}

export interface EpisodeToImitate {
  episodeId: string;
  task: string;
  family: string;
  reward: number;
  /** As its own run offered them. */
  tools: ToolSchema[];
}

/** An episode that was cut off would teach a turn that ends in the middle, and a test's instance is one that evaluations play. */
export async function imitableEpisodes(db: Tx, runId: string) {
  const episodes = await db.episode.findMany({
    where: {
      runId,
      status: "scored",
      ending: { not: "cut_off" },
      events: { some: { seq: 3 } },
      group: { OR: [{ role: null }, { role: { not: "test" } }] },
    },
    select: { id: true, reward: true, jobId: true, group: { select: { taskId: true } } },
    orderBy: [{ group: { isHeldOut: "asc" } }, { group: { number: "asc" } }, { number: "asc" }],
  });
  const nameOf = await taskNames(
    db,
    episodes.map(({ group }) => group.taskId),
  );
  return episodes.map(({ id, reward, jobId, group }) => ({
    episodeId: id,
    task: nameOf(group.taskId),
    reward: Number(reward),
    hasJob: jobId !== null,
  }));
}

/** It needs no node and no baselines, so it is born prepared. */
export function createImitation(
  db: Db,
  config: RunConfig,
  episodes: EpisodeToImitate[],
  launchKey?: string,
): Promise<string> {
  return db.$transaction(async (tx) => {
    const runId = await createRun(tx, { config, taskVersions: {}, launchKey });
    await tx.run.update({ where: { id: runId }, data: { preparedAt: new Date() } });
    const idOf = await taskIds(
      tx,
      episodes.map(({ task }) => task),
    );
    for (const [number, { episodeId, task, family, reward, tools }] of episodes.entries()) {
      const conversationJson = COLUMNS.demonstration.conversation.encode({
        messages: toMessages(withoutPlaybook(await loadTranscript(tx, episodeId))),
        tools,
      });
      await tx.demonstration.createMany({
        data: { runId, number, episodeId, taskId: idOf(task), familyId: idOf(family), reward, conversationJson },
      });
    }
    return runId;
  }, SLOW);
}

export async function loadConversations(db: Tx, runId: string, numbers: number[]): Promise<Conversation[]> {
  const rows = await db.demonstration.findMany({
    where: { runId, number: { in: numbers } },
    orderBy: { number: "asc" },
  });
  return rows.map(({ conversationJson }) => COLUMNS.demonstration.conversation.decode(conversationJson));
}

/** The families whose episodes this run's agent has imitated, here or in a run that it descends from. */
export async function imitatedFamilies(db: Tx, runId: string | null): Promise<string[]> {
  if (runId === null) return [];
  const own = (await db.demonstration.groupBy({ by: "familyId", where: { runId } })).map(({ familyId }) => familyId);
  return [...own.map(await taskNames(db, own)), ...(await imitatedFamilies(db, (await loadRun(db, runId)).parentId))];
}
