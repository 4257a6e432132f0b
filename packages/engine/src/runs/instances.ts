/** An episode on an instance is scored on that instance's scale, which its run measures unless an earlier one has. */
import { type InstanceReport, mayGoOn } from "@trainwright/core";
import {
  COLUMNS,
  filesOf,
  isUnfinished,
  type ScoredJob,
  type StoredRun,
  saveScalePoints,
  scalesOf,
  type Tx,
} from "@trainwright/db";
import { loadForRun } from "@trainwright/tasks";
import { submitJob } from "../jobs/submit-job.ts";
import { referenceJobsOf } from "./reference-jobs.ts";

/** While agents play, these jobs go one at a time, so as not to hold up pilots. An episode that has ended gets all of its own at once. */
export async function measureScales(tx: Tx, run: StoredRun): Promise<void> {
  const groups = await tx.group.findMany({
    where: { runId: run.id, finishedAt: null },
    orderBy: { number: "asc" },
    select: { taskId: true, instance: true, episodes: { where: { status: "waiting" }, select: { id: true } } },
  });
  const jobs = await referenceJobsOf(tx, run, { instance: { in: groups.flatMap(({ instance }) => instance ?? []) } });
  if (!jobs) return;
  await saveScalePoints(
    tx,
    run,
    jobs.filter(({ status }) => status === "succeeded" || status === "crashed"),
  );
  if (!mayGoOn(run, "started episode")) return;

  const scales = await scalesOf(
    tx,
    run,
    groups.map((group) => ({ ...group, task: group.taskId })),
  );
  const pointOf = ({ task, instance, isStart, repeat }: (typeof scales)[number]["lacking"][number]) =>
    [task, instance, isStart, repeat].join();
  const begun = new Set(jobs.map(pointOf));
  const unbegunOf = (some: typeof scales) =>
    some.flatMap(({ lacking }) => lacking).filter((point) => !begun.has(pointOf(point)));
  const awaited = unbegunOf(scales.filter(({ episodes }) => episodes.length > 0));
  const isIdle = !jobs.some(isUnfinished) && mayGoOn(run, "new work");
  for (const { task: name, instance, isStart, repeat } of awaited.length > 0
    ? awaited
    : unbegunOf(scales).slice(0, Number(isIdle))) {
    const task = await loadForRun(tx, name, run.config, { instance });
    const files = (isStart && task.instance?.startingJob) || task.referenceJob;
    await submitJob(tx, run, task, files, { isReference: true, isStart: Boolean(isStart), repeat: Number(repeat) });
  }
}

/** Null while the scale is being measured. */
export async function reportOn(
  tx: Tx,
  run: StoredRun,
  { taskId, instance }: { taskId: string; instance: number | null },
  job: ScoredJob | null,
): Promise<InstanceReport | null> {
  const [{ scale = null } = {}] = await scalesOf(tx, run, [{ task: taskId, instance }]);
  if (!scale) return null;
  const stored =
    job?.post != null && (await tx.eval.findUniqueOrThrow({ where: { id: job.evalId }, select: { items: true } }));
  const attempted =
    job && stored
      ? { files: await filesOf(tx, job.id), items: COLUMNS.eval.items.decode(stored.items) ?? [] }
      : { files: {}, items: [] };
  const planted = (await loadForRun(tx, taskId, run.config, { instance })).instance?.planted ?? [];
  return { ...scale, planted: planted.map(({ mendedBy, ...fact }) => ({ ...fact, mended: mendedBy(attempted) })) };
}
