import { apiAgentOf } from "@trainwright/core";
import { type Baselines, loadRun, markActive, pauseRun } from "@trainwright/db";
import { tasksOfRun } from "@trainwright/tasks";
import { baselinesFor } from "./baselines.ts";
import type { Engine } from "./context.ts";
import { dispatch, onHeldNode } from "./dispatch.ts";
import { type Holder, leaseKey, runLeased } from "./leased-work.ts";
import { policyFor } from "./policies.ts";

/** Makes what the first group needs: checkpoint 0 and the baselines. */
export async function prepareRun(engine: Engine, runId: string): Promise<void> {
  await runLeased(engine, {
    key: leaseKey("prepareRun", runId),
    runId,
    perform: (holder) => prepare(engine, runId, holder),
    giveUp: (tx, reason) => pauseRun(tx, runId, reason),
  });
  await engine.bus.queues.enqueue("advanceRun", runId);
  await dispatch(engine);
}

async function prepare(engine: Engine, runId: string, holder: Holder): Promise<void> {
  const { db, codeVersion } = engine;
  const run = await loadRun(db, runId);
  if (run.preparedAt || run.status !== "running") return;

  const needsCheckpoint = run.config.steps > 0 && !apiAgentOf(run.config.agent.model);
  // A fork is born with its parent's.
  if (needsCheckpoint && (await db.checkpoint.count({ where: { runId } })) === 0) {
    const digest = await policyFor(engine, run.config, holder.signal).createCheckpoint();
    await holder.write((tx) => tx.checkpoint.create({ data: { runId, step: 0, digest } }));
  }
  const { played, heldOut } = await tasksOfRun(db, run.config);
  const seconds = Math.max(...played.map(({ limits }) => limits.timeLimitSeconds));
  await onHeldNode(engine, holder, { runId, seconds }, async (node) => {
    const baselines: Baselines = {};
    for (const task of [...played, ...heldOut]) {
      baselines[task.name] = await baselinesFor(db, node, task);
      await markActive(db, runId);
    }
    const data = { baselines: baselines as object, codeVersion, preparedAt: new Date() };
    await holder.write((tx) => tx.run.update({ where: { id: runId }, data }));
  });
}
