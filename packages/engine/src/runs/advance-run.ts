/** The outer loop. No process owns a run: this short transaction moves it on, and is safe to repeat. */
import {
  computeReward,
  failuresOf,
  groupAdvantages,
  groupSizeOf,
  InputError,
  instanceReward,
  learnsFromReward,
  mayGoOn,
  modeOf,
  playsInstances,
  strategyOf,
  trainedScores,
  withTokenPenalty,
} from "@trainwright/core";
import {
  completeRun,
  errorEpisode,
  errorsOf,
  filesOf,
  findJobs,
  finishGroup,
  loadTranscript,
  lockRun,
  pauseRun,
  replayErrored,
  type StoredRun,
  scoreEpisode,
  storableText,
  type Tx,
  UNFINISHED_EPISODE,
} from "@trainwright/db";
import type { Topic } from "@trainwright/queue";
import { knownTasks, requireTask } from "@trainwright/tasks";
import type { Engine } from "../context.ts";
import { measureScales, reportOn } from "./instances.ts";
import { MODE_LOOPS } from "./modes/index.ts";
import { type DueWork, NO_WORK } from "./modes/mode.ts";

/** An evaluation's group, or a side of a pair, stops playing errored episodes again once it has had this many times its size. */
const MAX_PLAYS = 3;

export async function advanceRun({ db, bus }: Engine, runId: string): Promise<void> {
  const moved = await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (playsInstances(run.config)) await measureScales(tx, run);
    const scored = await scoreEpisodes(tx, run);
    const failure = await closeGroups(tx, run);
    if (failure) await pauseRun(tx, runId, "fault", `Every episode of a group errored. The last error: ${failure}`);
    const isGoing = !failure && mayGoOn(run, "new work") && run.preparedAt !== null;
    return { scored, ...(isGoing ? await startNextWork(tx, run) : NO_WORK) };
  });

  await bus.queues.enqueue("playEpisode", ...moved.episodeIds);
  if (moved.hasOpenStep) await bus.queues.enqueue("updateAgent", runId);
  await bus.live.publish("runs", `run:${runId}`, ...moved.scored.map((id): Topic => `episode:${id}`));
}

async function startNextWork(tx: Tx, run: StoredRun): Promise<DueWork> {
  const due = await MODE_LOOPS[run.config.mode].advance(tx, run).catch(async (error: unknown) => {
    // Such as a family that no longer loads. Trying again at every sweep would only fail in silence.
    if (!(error instanceof InputError)) throw error;
    await pauseRun(tx, run.id, "fault", error.message);
    return NO_WORK;
  });
  if (due !== "done") return due;
  await completeRun(tx, run.id);
  return NO_WORK;
}

/** Scores each episode whose agent has finished, and whose job, if it has one, has too. Returns their ids. */
async function scoreEpisodes(tx: Tx, run: StoredRun): Promise<string[]> {
  const episodes = await tx.episode.findMany({
    where: {
      runId: run.id,
      status: "waiting",
      OR: [{ jobId: null }, { job: { status: { in: ["succeeded", "crashed", "errored"] } } }],
    },
    include: { group: true },
  });
  if (episodes.length === 0) return [];
  const [tasks, jobs] = [
    await knownTasks(tx),
    await findJobs(tx, { id: { in: episodes.flatMap(({ jobId }) => jobId ?? []) } }),
  ];
  const scored: string[] = [];
  for (const { id, attempts, jobId, group } of episodes) {
    const job = jobs.find((each) => each.id === jobId) ?? null;
    if (job?.status === "errored") {
      await errorEpisode(tx, id, errorsOf(job).join(" "));
      scored.push(id);
      continue;
    }
    const report = group.instance === null ? undefined : await reportOn(tx, run, group, job);
    if (report === null) continue;
    const trained = job && trainedScores(job, requireTask(tasks, job.task).timeLimitSeconds);
    const earned = report
      ? instanceReward(report, job?.post ?? null)
      : computeReward({ attempts, valid: job !== null, trained }, run.config.reward);
    // Its strategy and failures are stored now, so that no page has to read transcripts.
    const events = await loadTranscript(tx, id);
    const strategy = strategyOf(events, job && (await filesOf(tx, job.id)));
    const breakdown = withTokenPenalty(earned, strategy.writtenTokens ?? 0, run.config.reward);
    const failures = failuresOf(events, job ? errorsOf(job) : []).map(storableText);
    await scoreEpisode(
      tx,
      id,
      { ...breakdown, ...strategy, failures, post: job?.post, postCutOff: job?.postCutOff },
      report,
    );
    scored.push(id);
  }
  return scored;
}

/** Gives finished groups their advantages. Returns an error if one of them holds nothing but errors. */
async function closeGroups(tx: Tx, run: StoredRun): Promise<string | null> {
  const groups = await tx.group.findMany({
    where: { runId: run.id, finishedAt: null, episodes: { none: { status: UNFINISHED_EPISODE } } },
    include: { episodes: true },
  });
  let failure: string | null = null;
  for (const { id, episodes, pair } of groups) {
    const groupSize = groupSizeOf(run.config, { pair });
    const isShort = episodes.filter(({ status }) => status === "scored").length < groupSize;
    if (
      isShort &&
      (modeOf(run.config).isOnLeaderboard || pair !== null) &&
      episodes.length < MAX_PLAYS * groupSize &&
      run.status !== "cancelled"
    ) {
      await replayErrored(tx, id, groupSize);
      continue;
    }
    const { advantages, hasSignal } = groupAdvantages(
      episodes.map(({ reward }) => reward),
      learnsFromReward(run.config) && run.config.normalizeAdvantages,
    );
    const ranked = episodes.map((episode, index) => ({ id: episode.id, advantage: advantages[index] }));
    await finishGroup(tx, id, { hasSignal, episodes: ranked });
    if (episodes.every(({ status }) => status === "errored")) failure = episodes.at(-1)?.error ?? null;
  }
  return failure;
}
