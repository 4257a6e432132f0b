import { mayGoOn } from "@trainwright/core";
import { chargeToStep, closeStep, loadRun, lockRun, pauseRun, pruneRun, sumFinalRows } from "@trainwright/db";
import type { Engine } from "../context.ts";
import { learnerOf } from "../learners/index.ts";
import { type Holder, leaseKey, runLeased } from "../work/leased-work.ts";

/** Closes the run's open step, if it has one. In a mode that trains its agent, that makes a checkpoint. */
export async function updateAgent(engine: Engine, runId: string): Promise<void> {
  let hasUpdated = false;
  await runLeased(engine, {
    key: leaseKey("updateAgent", runId),
    runId,
    async perform(holder) {
      hasUpdated = await update(engine, runId, holder);
    },
    giveUp: (tx, reason) => pauseRun(tx, runId, "fault", reason),
  });
  await engine.bus.live.publish("runs", `run:${runId}`);
  if (!hasUpdated) return;
  await engine.bus.queues.enqueue("advanceRun", runId);
  await sumFinalRows(engine.db, runId);
  await pruneRun(engine.db, runId);
}

async function update(engine: Engine, runId: string, holder: Holder): Promise<boolean> {
  const { db } = engine;
  const run = await loadRun(db, runId);
  const { config, stepsDone } = run;
  const number = stepsDone + 1;
  if (!mayGoOn(run, "new work") || !(await db.step.count({ where: { runId, number } }))) return false;

  await chargeToStep(db, runId, number);
  const updated = await learnerOf(config).update?.(engine, run, holder);
  if (updated === null) return false;
  return holder.write(async (tx) => {
    if ((await lockRun(tx, runId)).status === "cancelled") return false;
    await closeStep(tx, runId, number, updated);
    return true;
  });
}
