import type { Policy } from "@trainwright/compute";
import {
  checkJobConfig,
  deriveSeed,
  type EpisodeEvent,
  type Files,
  JOB_FILE,
  joinTurns,
  tokenCostUsd,
  toMessages,
  turnsIn,
} from "@trainwright/core";
import {
  appendEvent,
  checkpointDigest,
  digestOf,
  loadHistory,
  loadRun,
  recordCost,
  type StoredRun,
  type Tx,
} from "@trainwright/db";
import { type Agent, type PlayedEpisode, playEpisode, probeJob } from "@trainwright/harness";
import { findTask, type Task } from "@trainwright/tasks";
import type { Engine } from "./context.ts";
import { type Holder, leaseKey, policyFor, runLeased } from "./leased-work.ts";
import { dispatch } from "./nodes.ts";

export async function playStoredEpisode(engine: Engine, id: string): Promise<void> {
  const { db, bus } = engine;
  const episode = await db.episode.findUnique({ where: { id }, select: { runId: true } });
  if (!episode) return;
  const { runId } = episode;
  await runLeased(engine, {
    key: leaseKey("playEpisode", id),
    runId,
    perform: (holder) => play(engine, id, holder),
    giveUp: (tx, error) =>
      tx.episode.updateMany({
        where: { id, status: { in: ["queued", "playing"] } },
        data: { status: "errored", error },
      }),
  });
  await bus.live.publish(`episode:${id}`);
  await bus.queues.enqueue("advanceRun", runId);
}

async function play(engine: Engine, id: string, holder: Holder): Promise<void> {
  const { db, bus, sandbox } = engine;
  const { runId, number, group, status } = await db.episode.findUniqueOrThrow({
    where: { id },
    include: { group: true },
  });
  const run = await loadRun(db, runId);
  if (status !== "playing" && !(status === "queued" && run.status === "running")) return;
  await holder.write((tx) => tx.episode.updateMany({ where: { id, status: "queued" }, data: { status: "playing" } }));

  const task = findTask(group.task);
  const checkpoint = await checkpointDigest(db, runId, group.checkpoint);
  const seed = deriveSeed(run.config.seed, group.number, number);
  const setup = {
    task,
    settings: run.config.episode,
    baselines: run.baselines?.[task.name] ?? {},
    probe: (files: Files) => probeJob(sandbox, task, files),
    agent: policyAgent(policyFor(engine, run.config, holder), checkpoint, seed, async (inputTokens, outputTokens) => {
      const costUsd = tokenCostUsd(engine.policy.priceUsdPerMillionTokens, inputTokens + outputTokens);
      await recordCost(db, { kind: "llm", runId, episodeId: id, inputTokens, outputTokens, costUsd });
    }),
  };
  const played = await playEpisode(setup, await loadHistory(db, id), async (event: EpisodeEvent, seq: number) => {
    await holder.write((tx) => appendEvent(tx, id, seq, event));
    await bus.live.publish(`episode:${id}`);
  });
  const hasNewJob = await holder.write((tx) => finish(tx, id, run, task, played));
  if (hasNewJob) await dispatch(engine);
}

function policyAgent(
  policy: Policy,
  checkpoint: string,
  seed: number,
  bill: (inputTokens: number, outputTokens: number) => Promise<void>,
): Agent {
  return async (events, tools) => {
    // Decoding and encoding again can move token boundaries, so earlier turns go back as the ids that were sampled.
    const priorTokenIds = joinTurns(turnsIn(events)).tokenIds;
    const newMessages = toMessages(events.slice(events.findLastIndex(({ kind }) => kind === "assistant") + 1));
    const request = { priorTokenIds, newMessages, tools, seed: deriveSeed(seed, events.length) };
    const turn = await policy.sample(checkpoint, request);
    if (!turn) return null;
    await bill(priorTokenIds.length + turn.tokens.givenIds.length, turn.tokens.sampledIds.length);
    return { kind: "assistant", ...turn };
  };
}

/** Records the ending, and ties a valid submission to its job. Returns whether that job is a new one. */
async function finish(tx: Tx, id: string, run: StoredRun, task: Task, played: PlayedEpisode): Promise<boolean> {
  const { ending, attempts, files } = played;
  const { count } = await tx.episode.updateMany({
    where: { id, status: "playing" },
    data: { status: "waiting", ending, attempts },
  });
  const config = checkJobConfig(files, task.limits);
  if (count === 0 || ending !== "submitted" || !config.ok) return false;

  // job.toml counts by its meaning, so comments, key order and spelled-out defaults do not make a job new.
  const otherFiles = Object.entries(files).filter(([path]) => path !== JOB_FILE);
  const identity = {
    runId: run.id,
    fingerprint: digestOf(JSON.stringify([task.name, config.value, otherFiles.sort()])),
  };
  const created = await tx.job.createMany({
    data: {
      ...identity,
      task: task.name,
      filesJson: JSON.stringify(files),
      seed: deriveSeed(run.config.seed, task.name),
      baseModel: config.value.base_model,
    },
    skipDuplicates: true,
  });
  const job = await tx.job.findUniqueOrThrow({ where: { runId_fingerprint: identity }, select: { id: true } });
  await tx.episode.update({ where: { id }, data: { jobId: job.id, sharesJob: created.count === 0 } });
  return created.count === 1;
}
