import { agentMethods, deriveSeed, type EpisodeEvent, type Files, mayGoOn } from "@trainwright/core";
import {
  appendEvent,
  attachJob,
  awaitTurn,
  baselinesOfRun,
  endEpisode,
  errorEpisode,
  errorsOf,
  type Group,
  isUnfinished,
  loadHistory,
  loadRun,
  type StoredRun,
  startEpisode,
  type Tx,
  withTaskName,
} from "@trainwright/db";
import { type PlayedEpisode, playEpisode, Waiting } from "@trainwright/harness";
import { loadForRun, type Task } from "@trainwright/tasks";
import type { Engine } from "../context.ts";
import { probeOnWorker } from "../jobs/probe.ts";
import { submitJob } from "../jobs/submit-job.ts";
import { learnerOf } from "../learners/index.ts";
import { pairTerms } from "../learners/playbook/groups.ts";
import { MODE_LOOPS } from "../runs/modes/index.ts";
import { dispatch } from "../work/dispatch.ts";
import { type Holder, leaseKey, runLeased } from "../work/leased-work.ts";
import { labOf } from "./lab.ts";
import { seatAgent } from "./seat.ts";

export async function playStoredEpisode(engine: Engine, id: string): Promise<void> {
  const { db, bus } = engine;
  const episode = await db.episode.findUnique({ where: { id }, select: { runId: true } });
  if (!episode) return;
  const { runId } = episode;
  await runLeased(engine, {
    key: leaseKey("playEpisode", id),
    runId,
    perform: (holder) => play(engine, id, holder),
    giveUp: (tx, error) => errorEpisode(tx, id, error),
  });
  await bus.live.publish(`episode:${id}`, `transcript:${id}`);
  await bus.queues.enqueue("advanceRun", runId);
}

async function play(engine: Engine, id: string, holder: Holder): Promise<void> {
  const { db, bus } = engine;
  const { runId, number, group, status, awaitsTurn, pilots } = await db.episode.findUniqueOrThrow({
    where: { id },
    include: { group: true, pilots: { select: { job: { select: { status: true, errorsJson: true } } } } },
  });
  if (awaitsTurn || pilots.some(({ job }) => isUnfinished(job))) return;
  const lost = pilots.find(({ job }) => job.status === "errored")?.job;
  if (lost) return holder.write((tx) => errorEpisode(tx, id, errorsOf(lost).join(" ")));
  const run = await loadRun(db, runId);
  const isWanted =
    status === "playing" ? mayGoOn(run, "started episode") : status === "queued" && mayGoOn(run, "new work");
  if (!isWanted) return;
  if (status === "queued") await holder.write((tx) => startEpisode(tx, id));

  const task = await loadForRun(db, (await withTaskName(db, group)).task, run.config, { instance: group.instance });
  const seed = deriveSeed(run.config.seed, group.isHeldOut ? -group.number : group.number, number);
  const baselines = (await baselinesOfRun(db, runId)).get(task.name) ?? [];
  const methods = agentMethods(run.config.jobMethods, task.limits);
  const { weights, playbook } = await learnerOf(run.config).equip(db, runId, group);
  const setup = {
    task,
    playbook,
    methods,
    models: run.modelFacts,
    settings: run.config.episode,
    baselines: Object.fromEntries(baselines.map(({ baseModel, score }) => [baseModel, score])),
    briefing: await MODE_LOOPS[run.config.mode].briefing?.(db, runId, task),
    probe: (files: Files) => probeOnWorker(engine, holder, task, files, methods),
    lab: labOf(engine, holder, { run, task, methods, episodeId: id, repeat: number, seed }),
    agent: seatAgent(engine, holder, run, { episodeId: id, weights, seed }),
  };
  async function record(event: EpisodeEvent, seq: number): Promise<void> {
    await holder.write((tx) => appendEvent(tx, id, seq, event));
    holder.markProgress();
    await bus.live.publish(`transcript:${id}`, ...(seq === 0 ? [`episode:${id}` as const] : []));
  }
  try {
    const played = await playEpisode(setup, await loadHistory(db, id), record);
    if (await holder.write((tx) => finish(tx, { id, number, group }, run, task, played))) await dispatch(engine);
  } catch (error) {
    if (!(error instanceof Waiting)) throw error;
    // Its lease and this worker's place are let go. A pilot's end, or the agent's turn, queues it again.
    await (error.awaited === "turn" ? holder.write((tx) => awaitTurn(tx, id)) : dispatch(engine));
  }
}

/** Records the ending, and ties a valid submission to its job. Returns whether that job is a new one. */
async function finish(
  tx: Tx,
  { id, number, group }: { id: string; number: number; group: Group },
  run: StoredRun,
  task: Task,
  played: PlayedEpisode,
): Promise<boolean> {
  const { ending, attempts, files } = played;
  if (!(await endEpisode(tx, id, ending, attempts)) || ending !== "submitted") return false;
  const { jobId, isNew } = await submitJob(tx, run, task, files, { repeat: number, ...pairTerms(group) });
  await attachJob(tx, id, jobId, !isNew);
  return isNew;
}
