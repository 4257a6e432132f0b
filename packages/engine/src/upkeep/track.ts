/** Keeps each run's copies in trackers up to date. No run waits for this, and it is never given up. */
import { messageOf } from "@trainwright/core";
import { dueTrackings, saveFailedTracking, saveTracked, sentPoints, trackRunningRuns } from "@trainwright/db";
import { copyOfRun } from "@trainwright/exports/trackers";
import type { Engine } from "../context.ts";
import { leaseKey, runLeased } from "../work/leased-work.ts";

const LONGEST_DELAY_MS = 60_000;

const idOf = ({ runId, tracker }: { runId: string; tracker: string }) => `${tracker}-${runId}`;

export async function dueCopies({ db, trackers }: Engine): Promise<string[]> {
  const names = Object.keys(trackers);
  if (names.length === 0) return [];
  await trackRunningRuns(db, names);
  return (await dueTrackings(db, names)).map(idOf);
}

export async function track(engine: Engine, id: string): Promise<void> {
  const { db, bus, trackers, retry } = engine;
  await runLeased(engine, {
    key: leaseKey("track", id),
    runId: null,
    async perform({ signal }) {
      const due = (await dueTrackings(db, Object.keys(trackers))).find((each) => idOf(each) === id);
      const tracker = due && trackers[due.tracker];
      if (!due || !tracker) return;
      try {
        const done = await tracker.send(await copyOfRun(db, due.runId), await sentPoints(db, due), signal);
        await saveTracked(db, due, { ...done, mark: due.mark }, tracker.restMs);
      } catch (error) {
        signal.throwIfAborted();
        const delayMs = Math.min(retry.firstDelayMs * 2 ** due.failures, LONGEST_DELAY_MS);
        await saveFailedTracking(db, due, messageOf(error), delayMs);
      }
      await bus.live.publish(`run:${due.runId}`);
    },
    // The sweep queues it again.
    giveUp: async () => {},
  });
}
