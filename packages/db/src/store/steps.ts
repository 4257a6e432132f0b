/** A run's steps, and the checkpoints that they make. */

import type { Line, UpdateMetrics } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import { savePlaybook } from "./playbooks.ts";

/** `digest` names the weights of the checkpoint that it made. */
export interface AgentUpdate {
  digest: string;
  metrics: UpdateMetrics;
}

/** Opening it again changes nothing. */
export async function openStep(tx: Tx, runId: string, number: number, groupIds: string[] = []): Promise<void> {
  await tx.step.createMany({ data: { runId, number }, skipDuplicates: true });
  await tx.group.updateMany({ where: { id: { in: groupIds } }, data: { step: number } });
}

export async function closeStep(tx: Tx, runId: string, number: number, made?: AgentUpdate | Line[]): Promise<void> {
  const update = Array.isArray(made) ? undefined : made;
  if (Array.isArray(made)) await savePlaybook(tx, runId, number, made);
  if (update) await saveCheckpoint(tx, runId, number, update.digest);
  const data = { metrics: update && COLUMNS.step.metrics.encode(update.metrics), trainedAt: new Date() };
  await tx.step.update({ where: { runId_number: { runId, number } }, data });
  await tx.run.update({ where: { id: runId }, data: { stepsDone: number } });
}

export async function saveCheckpoint(tx: Tx, runId: string, step: number, digest: string): Promise<void> {
  await tx.checkpoint.create({ data: { runId, step, digest } });
}
