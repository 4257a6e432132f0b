import type { Trajectory } from "@trainwright/compute";
import { joinTurns, sum, tokenCostUsd, turnsIn } from "@trainwright/core";
import { checkpointDigest, type Db, loadHistory, loadRun, lockRun, pauseRun, recordCost } from "@trainwright/db";
import type { Engine } from "./context.ts";
import { type Holder, leaseKey, policyFor, runLeased } from "./leased-work.ts";

/** Trains the agent on the run's open step, if it has one. */
export async function updateAgent(engine: Engine, runId: string): Promise<void> {
  let hasUpdated = false;
  await runLeased(engine, {
    key: leaseKey("updateAgent", runId),
    runId,
    async perform(holder) {
      hasUpdated = await update(engine, runId, holder);
    },
    giveUp: (tx, reason) => pauseRun(tx, runId, reason),
  });
  await engine.bus.live.publish("runs", `run:${runId}`);
  if (hasUpdated) await engine.bus.queues.enqueue("advanceRun", runId);
}

async function update(engine: Engine, runId: string, holder: Holder): Promise<boolean> {
  const { db } = engine;
  const { config, status, stepsDone } = await loadRun(db, runId);
  const number = stepsDone + 1;
  if (status !== "running" || !(await db.step.count({ where: { runId, number } }))) return false;

  const trajectories = await trajectoriesOf(db, runId, number);
  const previous = await checkpointDigest(db, runId, stepsDone);
  const { checkpoint, metrics } = await policyFor(engine, config, holder).update(previous, trajectories);
  const inputTokens = sum(trajectories.map(({ tokenIds }) => tokenIds.length));
  const costUsd = tokenCostUsd(engine.policy.priceUsdPerMillionTokens, inputTokens);
  await recordCost(db, { kind: "update", runId, inputTokens, costUsd });

  return holder.write(async (tx) => {
    if ((await lockRun(tx, runId)).status === "cancelled") return false;
    await tx.checkpoint.create({ data: { runId, step: number, digest: checkpoint } });
    await tx.step.update({ where: { runId_number: { runId, number } }, data: { metrics, trainedAt: new Date() } });
    const completion = { status: "completed", pauseReason: null, finishedAt: new Date() } as const;
    await tx.run.update({
      where: { id: runId },
      data: { stepsDone: number, ...(number === config.steps && completion) },
    });
    return true;
  });
}

async function trajectoriesOf(db: Db, runId: string, step: number): Promise<Trajectory[]> {
  const episodes = await db.episode.findMany({
    where: { group: { runId, step } },
    orderBy: [{ group: { number: "asc" } }, { number: "asc" }],
  });
  const trajectories: Trajectory[] = [];
  for (const { id, advantage } of episodes) {
    if (advantage) trajectories.push({ ...joinTurns(turnsIn(await loadHistory(db, id))), advantage });
  }
  return trajectories;
}
