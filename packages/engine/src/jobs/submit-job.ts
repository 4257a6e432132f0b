import { checkJobConfig, deriveSeed, type Files, JOB_FILE, type Split, suitsPrimeRl } from "@trainwright/core";
import { createRunJob, digestOf, type Job, type StoredRun, secretSeeds, type Tx } from "@trainwright/db";
import { type Task, variantOfRun } from "@trainwright/tasks";

const ofInstance = ({ instance }: Task): number[] => (instance ? [instance.number] : []);

/** job.toml counts by its meaning, so comments, key order and spelled-out defaults do not make a job new. */
function meaningOf(task: Task, files: Files): unknown[] {
  const otherFiles = Object.entries(files).filter(([path]) => path !== JOB_FILE);
  return [task.name, checkJobConfig(files, task.limits), otherFiles.sort(), ...ofInstance(task)];
}

interface Submission extends Partial<Pick<Job, "gpuType" | "timeAllowed">> {
  isReference?: boolean;
  /** Of the references that set an instance's scale, it is the starting job. */
  isStart?: boolean;
  /** Its place in its group, from 1. */
  repeat?: number;
  /** `seq` is the place of the tool call in its episode. */
  pilot?: { episodeId: string; seq: number; labLimit?: number | null; stopAfter?: number };
  /** Replaces the run's base models. */
  baseModel?: string;
  /** Jobs with different draws have different seeds. */
  draw?: string;
  /** Replaces the run's. */
  split?: Split;
}

/** Queues a job in a run, unless an identical one is there. */
export async function submitJob(
  tx: Tx,
  run: StoredRun,
  task: Task,
  files: Files,
  { isReference, isStart, repeat, pilot, baseModel, draw, split, ...job }: Submission = {},
) {
  const config = checkJobConfig(files, task.limits);
  const author = pilot ? "pilot" : isReference ? "reference" : "submitted";
  // Outside a suite, a group's jobs share a seed, so that they differ only by what the agent wrote.
  const isForScale = isReference && task.instance !== undefined;
  const ofRepeat = (run.config.suite || isForScale) && repeat ? [repeat] : [];
  const apart = [
    job.gpuType ?? [],
    pilot ? [pilot.episodeId, pilot.seq] : [],
    baseModel ?? [],
    draw ?? [],
    ofRepeat.length > 0 ? [author, ...ofRepeat] : [],
  ].flat();
  // A pilot's seed is its own, so that its luck cannot be submitted. In a suite, no player can work a seed out.
  const ofPilot = pilot ? [author, Number(repeat), pilot.seq] : [];
  const ofSuite = run.config.suite || task.instance ? [(await secretSeeds(tx))("training")] : [];
  // A scale is the same for every run, and shares no seed with a job that is scored on it.
  const ofRun = isForScale ? "scale" : run.config.seed;
  const suitsRunsTrainer =
    suitsPrimeRl(files) && !task.limits.maxJobTokens && job.timeAllowed === undefined && !pilot?.stopAfter;
  return createRunJob(tx, {
    ...job,
    runId: run.id,
    fingerprint: digestOf(JSON.stringify([...meaningOf(task, files), ...apart])),
    trainer: suitsRunsTrainer ? run.config.trainer : "built-in",
    task: task.name,
    datasetVersion: task.datasetVersion,
    instance: task.instance?.number,
    split: pilot ? "selection" : (split ?? variantOfRun(run.config).split),
    baseModels: baseModel ? [baseModel] : run.config.baseModels,
    files,
    config: config.ok ? config.value : undefined,
    seed: deriveSeed(
      ofRun,
      task.name,
      ...ofInstance(task),
      ...ofRepeat,
      ...ofPilot,
      ...ofSuite,
      ...(draw ? [draw] : []),
    ),
    pilot: pilot && { create: { episodeId: pilot.episodeId, labLimit: pilot.labLimit, stopAfter: pilot.stopAfter } },
    suiteReference: isReference && repeat ? { create: { repeat, isStart } } : undefined,
  });
}
