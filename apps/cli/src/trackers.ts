/** A command's worker stops when the command does, and only a worker sends to trackers. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Connection } from "./with-api.ts";

const [MOST_WAIT_MS, POLL_MS] = [30_000, 250];

/** It does not wait for a tracker that has failed. */
export async function waitForTrackers({ api, isInterrupted }: Connection, runId: string): Promise<void> {
  const behind = async () => (await api.runs.get({ runId })).trackers.filter(({ isBehind }) => isBehind);
  const deadline = performance.now() + MOST_WAIT_MS;
  while ((await behind()).some(({ error }) => !error) && !isInterrupted() && performance.now() < deadline)
    await sleep(POLL_MS);
  for (const { tracker, error } of await behind())
    console.error(
      `Warning: ${tracker} is behind this run, and catches up while Trainwright is running. ${error ?? ""}`.trim(),
    );
}
