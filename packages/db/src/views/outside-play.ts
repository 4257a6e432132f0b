/** Where an episode stands, for an agent that plays it from outside. */
import { learnsFromReward } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { found } from "../not-found.ts";
import { loadTranscript } from "../store/episodes.ts";
import { loadRun } from "../store/runs.ts";
import { taskIdOf, withTaskName } from "../store/task-ids.ts";
import { viewProgress } from "./progress.ts";
import { loadJob } from "./scored-jobs.ts";

/** The one in hand, or else the first that has not been begun. Null if there is none just now. */
export async function nextOutsideEpisode(
  db: Tx,
  runId: string,
  { task, instance }: { task?: string; instance?: number } = {},
): Promise<string | null> {
  const episodes = await db.episode.findMany({
    where: {
      runId,
      status: { in: ["queued", "playing"] },
      group: { instance, taskId: task && (await taskIdOf(db, task)) },
    },
    select: { id: true, events: { where: { seq: 2 }, select: { seq: true } } },
    // Each task once before any twice, so that a client who stops early has met them all.
    orderBy: [{ number: "asc" }, { group: { number: "asc" } }],
  });
  return (episodes.find(({ events }) => events.length > 0) ?? episodes[0])?.id ?? null;
}

/** Scores are left out until every episode has one, as a player who remembers could tune the rest to the hidden items. */
export async function viewOutsideEpisode(db: Tx, id: string) {
  const { runId, status, awaitsTurn, reward, error, group, jobId } = found(
    await db.episode.findUnique({ where: { id }, include: { group: true } }),
    `episode "${id}"`,
  );
  const [run, job] = [await loadRun(db, runId), jobId === null ? null : await loadJob(db, jobId)];
  const { steps, groupsPerStep, groupSize } = run.config;
  const isTraining = learnsFromReward(run.config);
  const hasEnded = isTraining
    ? run.status === "completed"
    : (await db.episode.count({ where: { runId, status: "scored" } })) >= steps * groupsPerStep * groupSize;
  return {
    instance: group.instance,
    ...{ episodeId: id, runId, task: (await withTaskName(db, group)).task, status, error, hasEnded, isTraining },
    reward: hasEnded ? reward : null,
    isAgentsTurn: awaitsTurn && status === "playing",
    // Read after the row, so that a turn that is the agent's comes with the result that it follows.
    events: await loadTranscript(db, id),
    job: job && { jobId: job.id, status: job.status, bestPre: job.bestPre, post: hasEnded ? job.post : null },
    runStatus: run.status,
    pauseReason: run.pauseReason,
    episodesLeft: await db.episode.count({ where: { runId, status: { in: ["queued", "playing"] }, id: { not: id } } }),
    progress: (await viewProgress(db, { runId })).filter(({ phase }) => phase !== "playing"),
  };
}
