/** Loads what users have stored, one source at a time, so that a large or broken one costs only those who use it. */
import { InputError, messageOf, type TaskSummary } from "@trainwright/core";
import { COLUMNS, saveSummaries, type TaskSource, type Tx } from "@trainwright/db";
import { describeTask, type Task } from "../task.ts";
import { environmentTask } from "./environment-task.ts";
import { loadFamily } from "./family-module.ts";
import { tasksOf } from "./generated-task.ts";
import { generatorTask } from "./generator-task.ts";
import { labelledTask } from "./labelled/labelled-task.ts";
import { tasksetTask } from "./taskset-task.ts";

/** A task of 100,000 items takes hundreds of megabytes. */
const KEEP_UNUSED_MS = 600_000;

const READERS = {
  labelled: (source: string) => [labelledTask(JSON.parse(source))],
  family: (source: string) => tasksOf(loadFamily(source)),
  environment: (source: string) => [environmentTask(JSON.parse(source))],
  generator: (source: string) => [generatorTask(JSON.parse(source))],
  taskset: (source: string) => [tasksetTask(JSON.parse(source))],
};

/** A new task, as a worker has drawn it. */
export type DrawnTask = TaskSource & { warnings: string[] };

export interface SourceEntry extends Omit<TaskSource, "source"> {
  isRemoved: boolean;
  version: number;
  digest: string;
  /** Empty for a family that has never loaded. */
  tasks: TaskSummary[];
}

type Place = Omit<SourceEntry, "tasks">;

export function tasksIn({ kind, source }: TaskSource): Task[] {
  return READERS[kind](source);
}

/** A dataset knows neither its version nor what its task is called today. A family's module names its own tasks. */
function placed<T extends Task | TaskSummary>(tasks: T[], { name, kind, version }: Place): T[] {
  return tasks.map((task) => ({ ...task, datasetVersion: version, ...(kind !== "family" && { name, family: name }) }));
}

export async function sourceOf(db: Tx, { digest }: Pick<Place, "digest">): Promise<string> {
  return (await db.dataset.findFirstOrThrow({ where: { digest }, select: { source: true } })).source;
}

const loaded = new Map<string, { tasks: Promise<Task[]>; expiry: NodeJS.Timeout }>();

async function read(db: Tx, place: Place): Promise<Task[]> {
  const source = await sourceOf(db, place);
  try {
    return tasksIn({ ...place, source });
  } catch (error) {
    const advice = `Mend it and add it again, or: trainwright family remove ${place.name}`;
    throw new InputError(`The family "${place.name}" cannot be used. ${messageOf(error)}\n${advice}`);
  }
}

export async function loadSource(db: Tx, place: Place): Promise<Task[]> {
  const { digest } = place;
  const known = loaded.get(digest);
  known?.expiry.refresh();
  if (known) return placed(await known.tasks, place);
  const expiry = setTimeout(() => loaded.delete(digest), KEEP_UNUSED_MS).unref();
  const tasks = read(db, place);
  loaded.set(digest, { tasks, expiry });
  // A failure is not kept, as the file that a family lacked may be put back.
  tasks.catch(() => {
    clearTimeout(expiry);
    loaded.delete(digest);
  });
  return placed(await tasks, place);
}

async function summarise(db: Tx, place: Place): Promise<TaskSummary[]> {
  const tasks = await read(db, place).catch((error: unknown) =>
    error instanceof InputError ? [] : Promise.reject(error),
  );
  const summaries = tasks.map(describeTask);
  if (summaries.length > 0) await saveSummaries(db, place.digest, summaries);
  return summaries;
}

/** Each stored task with its latest dataset, or with `version` if it has that one. */
export async function listSources(db: Tx, version: number | null = null): Promise<SourceEntry[]> {
  const rows = await db.$queryRaw<(Place & { summariesJson: string | null })[]>`
    SELECT DISTINCT ON (name) name, kind::text, "isRemoved", version, digest, "summariesJson"
    FROM "Task" JOIN "Dataset" ON "taskId" = id ORDER BY name, version IS DISTINCT FROM ${version}::int, version DESC`;
  const entries: SourceEntry[] = [];
  for (const { summariesJson, ...place } of rows) {
    const summaries = COLUMNS.dataset.summaries.decode(summariesJson) ?? (await summarise(db, place));
    entries.push({ ...place, tasks: placed(summaries, place) });
  }
  return entries;
}
