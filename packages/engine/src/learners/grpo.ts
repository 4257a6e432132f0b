/** GRPO: one gradient step on the tokens that a step's episodes sampled, weighted by their advantages. */
import { backendOf, type Trajectory } from "@trainwright/agents";
import { joinTurns, sum, turnsIn, updateCostUsd } from "@trainwright/core";
import { type AgentUpdate, checkpointDigest, type Db, loadHistory, recordCost, type StoredRun } from "@trainwright/db";
import type { Engine } from "../context.ts";
import { reserve } from "../work/budget.ts";
import type { Holder } from "../work/leased-work.ts";
import { fixedWeights } from "./fixed-weights.ts";
import type { Learner } from "./learner.ts";

export const grpo: Learner = { ...fixedWeights, update };

async function update(
  engine: Engine,
  { id: runId, config, stepsDone }: StoredRun,
  holder: Holder,
): Promise<AgentUpdate> {
  const [{ db }, step] = [engine, stepsDone + 1];
  const trajectories = await trajectoriesOf(db, runId, step, config.klPenalty > 0);
  const inputTokens = sum(trajectories.map(({ tokenIds }) => tokenIds.length));
  const backend = backendOf(engine, config, holder.signal);
  const costUsd = updateCostUsd(backend.prices, inputTokens);
  await reserve(engine, holder, runId, costUsd);
  const onProgress = holder.progress.phase("updating", `the agent for step ${step}`);
  onProgress(0, trajectories.length);
  const reference = config.klPenalty > 0 ? await checkpointDigest(db, runId, 0) : undefined;
  const latest = await checkpointDigest(db, runId, stepsDone);
  const updated = await backend.policy().update(latest, trajectories, { step, reference, onProgress });
  await recordCost(db, { kind: "update", runId, step, inputTokens, costUsd });
  return updated;
}

/** An episode with no advantage has no gradient but that of a KL penalty. */
async function trajectoriesOf(db: Db, runId: string, step: number, hasKlPenalty: boolean): Promise<Trajectory[]> {
  const episodes = await db.episode.findMany({
    where: { group: { runId, step } },
    orderBy: [{ group: { number: "asc" } }, { number: "asc" }],
  });
  const trajectories: Trajectory[] = [];
  for (const { id, advantage } of episodes) {
    if (advantage === null || (advantage === 0 && !hasKlPenalty)) continue;
    trajectories.push({ ...joinTurns(turnsIn(await loadHistory(db, id))), advantage });
  }
  return trajectories;
}
