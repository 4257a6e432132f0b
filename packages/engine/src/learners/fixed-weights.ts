import { backendOf } from "@trainwright/agents";
import { agentOf } from "@trainwright/core";
import { checkpointDigest, type StoredRun, saveCheckpoint } from "@trainwright/db";
import type { Engine } from "../context.ts";
import type { Holder } from "../work/leased-work.ts";
import type { Learner } from "./learner.ts";

/** An agent that learns nothing. If it has weights, a checkpoint is its adapter, as it is for GRPO and SFT. */
export const fixedWeights: Learner = {
  start,
  equip: async (db, runId, { checkpoint }) => ({ weights: () => checkpointDigest(db, runId, checkpoint) }),
};

async function start(engine: Engine, { id: runId, config }: StoredRun, holder: Holder): Promise<void> {
  // A fork is created with its parent's checkpoint.
  if (!agentOf(config.agent.model).isTrainable || (await engine.db.checkpoint.count({ where: { runId } })) > 0) return;
  const backend = backendOf(engine, config, holder.signal);
  const showLoading = () => holder.progress.phase("loading", config.agent.model)(0, 0);
  showLoading();
  await backend.fetchModel?.(holder.progress.phase("downloading", config.agent.model));
  showLoading();
  const digest = await backend.policy().createCheckpoint();
  await holder.write((tx) => saveCheckpoint(tx, runId, 0, digest));
}
