/** The outer loop. No process owns a run: this short transaction moves it on, and is safe to repeat. */
import { computeReward, deriveSeed, groupAdvantages, groupsToStart, nextBatch, trainedScores } from "@trainwright/core";
import { lockRun, pauseRun, type StoredRun, type Tx, UNFINISHED_EPISODE } from "@trainwright/db";
import type { Topic } from "@trainwright/queue";
import { findTask } from "@trainwright/tasks";
import type { Engine } from "./context.ts";

export async function advanceRun({ db, bus }: Engine, runId: string): Promise<void> {
  const moved = await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    const scored = await scoreEpisodes(tx, run);
    const failure = await closeGroups(tx, run);
    if (failure) await pauseRun(tx, runId, `Every episode of a group errored. The last error: ${failure}`);
    if (failure || run.status !== "running" || !run.preparedAt) return { scored, started: [], hasStep: false };
    return { scored, hasStep: await openStep(tx, run), started: await startGroups(tx, run) };
  });

  await bus.queues.enqueue("playEpisode", ...moved.started);
  if (moved.hasStep) await bus.queues.enqueue("updateAgent", runId);
  await bus.live.publish("runs", `run:${runId}`, ...moved.scored.map((id): Topic => `episode:${id}`));
}

/** Scores each episode whose agent has finished, and whose job, if it has one, has too. Returns their ids. */
async function scoreEpisodes(tx: Tx, run: StoredRun): Promise<string[]> {
  const episodes = await tx.episode.findMany({
    where: {
      runId: run.id,
      status: "waiting",
      OR: [{ jobId: null }, { job: { status: { in: ["succeeded", "crashed", "errored"] } } }],
    },
    include: { job: { omit: { filesJson: true } } },
  });
  for (const { id, attempts, job } of episodes) {
    if (job?.status === "errored") {
      const error = JSON.parse(job.errorsJson).join(" ");
      await tx.episode.update({ where: { id }, data: { status: "errored", error } });
      continue;
    }
    const trained = job && trainedScores(job, findTask(job.task).limits.timeLimitSeconds);
    const breakdown = computeReward({ attempts, valid: job !== null, trained }, run.config.reward);
    await tx.episode.update({ where: { id }, data: { status: "scored", ...breakdown, post: trained?.post } });
  }
  return episodes.map(({ id }) => id);
}

/** Gives finished groups their advantages. Returns an error if one of them holds nothing but errors. */
async function closeGroups(tx: Tx, run: StoredRun): Promise<string | null> {
  const groups = await tx.group.findMany({
    where: { runId: run.id, finishedAt: null, episodes: { none: { status: UNFINISHED_EPISODE } } },
    include: { episodes: true },
  });
  let failure: string | null = null;
  for (const { id, episodes } of groups) {
    const { advantages, hasSignal } = groupAdvantages(episodes.map(({ reward }) => reward));
    for (const [index, episode] of episodes.entries()) {
      await tx.episode.updateMany({ where: { id: episode.id }, data: { advantage: advantages[index] } });
    }
    await tx.group.update({ where: { id }, data: { hasSignal, finishedAt: new Date() } });
    if (episodes.every(({ status }) => status === "errored")) failure = episodes.at(-1)?.error ?? null;
  }
  return failure;
}

/** Chooses the next step's groups if the off-policy rule allows. Returns whether a step awaits its update. */
async function openStep(tx: Tx, { id: runId, config, stepsDone }: StoredRun): Promise<boolean> {
  const number = stepsDone + 1;
  if (await tx.step.count({ where: { runId, number } })) return true;

  const groups = await tx.group.findMany({ where: { runId, step: null }, orderBy: { number: "asc" } });
  const open = groups.map((group) => ({ ...group, finished: group.finishedAt !== null }));
  const batch = nextBatch(config, stepsDone, open);
  if (!batch) return false;
  await tx.step.create({ data: { runId, number } });
  await tx.group.updateMany({ where: { id: { in: batch.map(({ id }) => id) } }, data: { step: number } });
  return true;
}

/** Starts the groups that the off-policy rule allows, on the newest checkpoint. Returns their episodes' ids. */
async function startGroups(tx: Tx, { id: runId, config, stepsDone, baselines }: StoredRun): Promise<string[]> {
  // The tasks that the run began with, even if their family has since gained others.
  const tasks = Object.keys(baselines ?? {}).sort();
  const started = await tx.group.count({ where: { runId } });
  const last = started + groupsToStart(config, stepsDone, started);
  const episodeIds: string[] = [];
  for (let number = started + 1; number <= last; number++) {
    const task = tasks[(deriveSeed(config.seed) + number) % tasks.length] ?? "";
    const group = await tx.group.create({ data: { runId, number, task, checkpoint: stepsDone } });
    const data = Array.from({ length: config.groupSize }, (_, i) => ({ runId, groupId: group.id, number: i + 1 }));
    const episodes = await tx.episode.createManyAndReturn({ data, select: { id: true } });
    episodeIds.push(...episodes.map(({ id }) => id));
  }
  return episodeIds;
}
