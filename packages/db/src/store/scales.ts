/** The scores that set 0 and 1 on each instance's scale. They are measured once for a home. */
import { mean, SCALE_SEEDS, type Scale } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { digestOf } from "./artifacts.ts";
import type { StoredRun } from "./runs.ts";

interface OfInstance {
  task: string;
  instance: number | null;
}

/** One training of an instance's starting job, or of its solved one. */
export interface ScalePoint extends OfInstance {
  isStart: boolean | null;
  repeat: number | null;
}

function keyOf({ config, taskVersions }: StoredRun, { task, instance, isStart }: Omit<ScalePoint, "repeat">): string {
  return digestOf(JSON.stringify([task, taskVersions[task], config.freshItems, instance, isStart]));
}

/** For each of these instances: its scale, or else the points that it lacks. */
export async function scalesOf<T extends OfInstance>(
  db: Tx,
  run: StoredRun,
  instances: T[],
): Promise<(T & { scale: Scale | null; lacking: ScalePoint[] })[]> {
  const repeats = Array.from({ length: SCALE_SEEDS }, (_, index) => index + 1);
  const keys = instances.flatMap((each) => [true, false].map((isStart) => keyOf(run, { ...each, isStart })));
  const stored = await db.referenceResult.findMany({ where: { key: { in: keys } } });
  return instances.map((each) => {
    const { task, instance } = each;
    const points = [true, false].flatMap((isStart) => {
      const key = keyOf(run, { task, instance, isStart });
      return repeats.map((repeat) => ({
        point: { task, instance, isStart, repeat },
        result: stored.find((row) => row.key === key && row.repeat === repeat),
      }));
    });
    // A job that crashed has no model, and gets no item right.
    const meanOf = (isStart: boolean) =>
      Number(mean(points.filter(({ point }) => point.isStart === isStart).map(({ result }) => result?.post ?? 0)));
    const lacking = points.flatMap(({ point, result }) => (result ? [] : point));
    return { ...each, lacking, scale: lacking.length > 0 ? null : { start: meanOf(true), solved: meanOf(false) } };
  });
}

export async function saveScalePoints(
  tx: Tx,
  run: StoredRun,
  jobs: (ScalePoint & { post: number | null })[],
): Promise<void> {
  const data = jobs.map((job) => ({ key: keyOf(run, job), repeat: Number(job.repeat), post: job.post }));
  await tx.referenceResult.createMany({ data, skipDuplicates: true });
}
