/**
 * Every queue and its handler. Each message is an id, and each handler may get it twice or never.
 *
 *   launch -> prepareRun -> advanceRun -> playEpisode -> trainJob
 *             (baselines)    ^  |  ^        (agent)     (node, eval)
 *                            |  |  '-----------'------------'
 *                            |  v
 *                         updateAgent
 *
 * An episode that waits for a pilot, which is a trainJob too, or for an MCP client's turn, is queued again by that.
 * A search queues runEval for the model that it has chosen.
 *
 * All share one rule for retries, in `work/leased-work.ts`.
 */
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { withSpare } from "@trainwright/harness";
import { consume, type QueueName } from "@trainwright/queue";
import type { Engine } from "./context.ts";
import { diagnose } from "./doctor/diagnose.ts";
import { playStoredEpisode } from "./episodes/play-episode.ts";
import { runEval } from "./evals/run-eval.ts";
import { trainJob } from "./jobs/train-job.ts";
import { answer } from "./requests/answer.ts";
import { tryModel } from "./requests/try-model.ts";
import { advanceRun } from "./runs/advance-run.ts";
import { prepareRun } from "./runs/prepare-run.ts";
import { updateAgent } from "./runs/update-agent.ts";
import { copyAdapter } from "./upkeep/copy-adapter.ts";
import { discard } from "./upkeep/discard.ts";
import * as due from "./upkeep/due.ts";
import { boot, reconcile } from "./upkeep/nodes.ts";
import { report } from "./upkeep/report.ts";
import { type SweptQueue, sweep } from "./upkeep/sweep.ts";
import { dueCopies, track } from "./upkeep/track.ts";

export * from "./context.ts";

export interface WorkSettings {
  redisUrl: string;
  episodeConcurrency: number;
  sweepEveryMs: number;
  /** For jobs, as a node would stand idle while one starts. */
  keepsSpareSandbox: boolean;
}

interface Handler extends Pick<SweptQueue, "due"> {
  concurrency: number;
  handle(engine: Engine, id: string): Promise<void>;
}

function handlers({ episodeConcurrency }: WorkSettings, sandbox: Engine["sandbox"]): Record<QueueName, Handler> {
  return {
    advanceRun: { handle: advanceRun, due: due.runs, concurrency: 4 },
    playEpisode: { handle: playStoredEpisode, due: due.episodes, concurrency: episodeConcurrency },
    tryModel: { handle: tryModel, due: due.trials, concurrency: 2 },
    report: { handle: report, due: due.reports, concurrency: 4 },
    track: { handle: track, due: dueCopies, concurrency: 4 },
    bootNode: { handle: boot, due: due.boots, concurrency: 64 },
    reconcilePods: { handle: reconcile, due: due.pods, concurrency: 1 },
    discard: { handle: discard, due: due.discards, concurrency: 2 },
    // One at a time, as an adapter may take gigabytes of memory.
    copyAdapter: { handle: copyAdapter, due: due.copies, concurrency: 1 },
    diagnose: { handle: diagnose, due: due.diagnoses, concurrency: 4 },
    // These three are queued by `dispatch`, once they have a node, so the pool is their real limit.
    prepareRun: { handle: prepareRun, concurrency: 8 },
    trainJob: { handle: (engine, id) => trainJob({ ...engine, sandbox }, id), concurrency: 256 },
    runEval: { handle: runEval, concurrency: 8 },
    // Each advance of a run queues its open step again.
    updateAgent: { handle: updateAgent, concurrency: 2 },
    // Whoever asked is waiting, and is told if no answer comes.
    answer: { handle: answer, concurrency: 8 },
  };
}

/** Consumes every queue and sweeps, until `engine.stopping` aborts and the work in hand has been let go. */
export async function work(engine: Engine, settings: WorkSettings): Promise<void> {
  const { log, stopping } = engine;
  setMaxListeners(0, stopping);
  const spared = settings.keepsSpareSandbox ? withSpare(engine.sandbox) : undefined;
  const queues = Object.entries(handlers(settings, spared ?? engine.sandbox)).map(([name, handler]) => ({
    ...handler,
    name: name as QueueName,
  }));
  const stopConsuming = consume(
    settings.redisUrl,
    queues.map((queue) => ({ ...queue, handle: (id) => queue.handle(engine, id) })),
    (err, queue) => log.error({ err, queue }, "A consumer failed"),
  );

  while (!stopping.aborted) {
    await sweep(engine, queues).catch((err: unknown) => log.error({ err }, "A sweep failed"));
    await sleep(settings.sweepEveryMs, undefined, { signal: stopping }).catch(() => {});
  }
  await stopConsuming();
  await Promise.all([spared?.close(), engine.pool.close()]);
}
