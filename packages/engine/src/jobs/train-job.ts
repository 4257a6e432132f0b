/** A job as leased work: it gets its node, sets its cost aside, and goes through the pipeline. */

import { removeFromNode } from "@trainwright/compute";
import {
  changeJob,
  filesOf,
  findJobs,
  jobCost,
  loadRun,
  type Node,
  requeue,
  STARTED_JOB,
  UNFINISHED_JOB,
} from "@trainwright/db";
import { findTask, loadForRun, variantOf, withFreshItems } from "@trainwright/tasks";
import type { Engine } from "../context.ts";
import { MODE_LOOPS } from "../runs/modes/index.ts";
import { dispatch, onHeldNode } from "../work/dispatch.ts";
import { leaseKey, runLeased } from "../work/leased-work.ts";
import { JobClock } from "./clock.ts";
import { ended, Pipeline } from "./pipeline.ts";
import { limitsOf } from "./training-job.ts";

const STOP_TIMEOUT_MS = 10_000;

export async function trainJob(engine: Engine, id: string): Promise<void> {
  const { db, bus } = engine;
  const row = await db.job.findUnique({ where: { id }, select: { runId: true, pilot: true } });
  if (!row) return;
  const { runId, pilot } = row;
  await runLeased(engine, {
    key: leaseKey("trainJob", id),
    runId,
    async perform(holder) {
      const [job] = await findJobs(db, { id, status: UNFINISHED_JOB });
      if (!job) return;
      const run = runId ? await loadRun(db, runId) : null;
      const wholeTask =
        run && !job.rescoreOfId
          ? await loadForRun(db, job.task, run.config, { baseModels: [], split: "hidden", instance: job.instance })
          : await findTask(db, job.task, job.datasetVersion).then((own) =>
              job.rescoreOfId ? withFreshItems(db, own, job.seed) : own,
            );
      const task = variantOf(wholeTask, job);
      const clock = new JobClock(job.timeAllowed, run?.config.tune.minutes, task);
      const [files, terms] = [
        await filesOf(db, id),
        run && (await MODE_LOOPS[run.config.mode].termsOf?.(db, run, job)),
      ];
      // What a job that is being rejoined has used is in the ledger already, and must not be set aside again.
      const usedSeconds = job.status === "queued" ? 0 : (await jobCost(db, id)).seconds;
      const seconds = Math.max(0, limitsOf(job, task).seconds - usedSeconds);
      await onHeldNode(engine, holder, { runId, seconds }, (runtime, node) =>
        new Pipeline({ engine, holder, runtime, node, job, files, run, task, wholeTask, clock, ...terms })
          .run()
          .catch(async (error: unknown) => {
            await removeIfStopped(engine, node, id);
            throw error;
          }),
      );
    },
    giveUp: (tx, reason) => changeJob(tx, id, { ...ended("errored", [reason]), fingerprint: null }),
    setAside: (tx) => requeue(tx, { id }),
  });
  await dispatch(engine);
  await bus.live.publish(`job:${id}`);
  if (pilot) await bus.queues.enqueue("playEpisode", pilot.episodeId);
  if (runId) await bus.queues.enqueue("advanceRun", runId);
}

/** A job that was only interrupted is left on its node, for the next holder to rejoin. */
async function removeIfStopped({ db, pool }: Engine, node: Node, id: string): Promise<void> {
  if ((await db.job.count({ where: { id, status: STARTED_JOB } })) > 0) return;
  await removeFromNode(await pool.connect(node, AbortSignal.timeout(STOP_TIMEOUT_MS)), id);
}
