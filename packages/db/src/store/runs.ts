/** Runs as they are stored: launched, forked and read. */

import {
  agentOf,
  forkProblems,
  type Line,
  type ListPrices,
  type ModelFacts,
  modeOf,
  type RunConfig,
  SettingError,
  trainsWeights,
  usesPlaybook,
} from "@trainwright/core";
import { type Db, storableText, type Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import type { Prisma, Run } from "../generated/client.ts";
import { found } from "../not-found.ts";
import { firstPlaybook, loadPlaybook } from "./playbooks.ts";
import { taskIds, taskNames } from "./task-ids.ts";

export type StoredRun = Omit<Run, "configJson" | "taskVersions" | "modelFacts"> & {
  taskVersions: Record<string, string>;
  config: RunConfig;
  /** Null until its first call to a chat API. */
  listPrices: ListPrices | null;
  modelFacts: Record<string, ModelFacts>;
};

type WithTasks = Pick<StoredRun, "config" | "taskVersions">;

/** Turns a run's tasks from names into ids, or back. */
function mapTasks({ config, taskVersions }: WithTasks, map: (task: string) => string): WithTasks {
  const [tasks, families, heldOutFamilies] = [config.tasks, config.families, config.heldOutFamilies];
  return {
    config: {
      ...config,
      tasks: tasks.map(map),
      families: families.map(map),
      heldOutFamilies: heldOutFamilies.map(map),
    },
    taskVersions: Object.fromEntries(Object.entries(taskVersions).map(([task, version]) => [map(task), version])),
  };
}

export async function taskColumnsOf(db: Tx, run: WithTasks & Partial<Pick<StoredRun, "listPrices">>) {
  const { config, taskVersions } = mapTasks(run, await taskIds(db, Object.keys(run.taskVersions)));
  return {
    configJson: COLUMNS.run.config.encode(config, run.listPrices),
    taskVersions: COLUMNS.run.taskVersions.encode(taskVersions),
  };
}

export async function findRuns(
  db: Tx,
  query: Pick<Prisma.RunFindManyArgs, "where" | "orderBy" | "take"> = {},
): Promise<StoredRun[]> {
  const runs = (await db.run.findMany(query)).map(({ configJson, taskVersions, modelFacts, ...run }) => ({
    ...run,
    config: COLUMNS.run.config.decode(configJson),
    listPrices: COLUMNS.run.config.decodeListPrices(configJson),
    taskVersions: COLUMNS.run.taskVersions.decode(taskVersions) ?? {},
    modelFacts: COLUMNS.run.modelFacts.decode(modelFacts) ?? {},
  }));
  const ids = runs.flatMap(({ taskVersions }) => Object.keys(taskVersions));
  const nameOf = await taskNames(db, ids);
  return runs.map((run) => ({ ...run, ...mapTasks(run, nameOf) }));
}

export async function loadRun(db: Tx, id: string): Promise<StoredRun> {
  return found((await findRuns(db, { where: { id } }))[0] ?? null, `run "${id}"`);
}

/** Holds the run's row lock until the transaction ends. */
export async function lockRun(tx: Tx, id: string): Promise<StoredRun> {
  await tx.$queryRaw`SELECT 1 FROM "Run" WHERE id = ${id} FOR NO KEY UPDATE`;
  return loadRun(tx, id);
}

export async function checkpointDigest(db: Tx, runId: string, step: number): Promise<string> {
  const checkpoint = await db.checkpoint.findUnique({ where: { runId_step: { runId, step } } });
  return found(checkpoint, `checkpoint ${step} in run "${runId}"`).digest;
}

export interface Launch {
  config: RunConfig;
  taskVersions: Record<string, string>;
  from?: { runId: string; step: number };
  launchKey?: string;
  studyId?: string;
  arm?: number;
}

export async function createRun(db: Tx, { config, taskVersions, from, ...place }: Launch): Promise<string> {
  const name = config.name ?? modeOf(config).runName(config);
  const data = {
    ...place,
    name,
    copiesAdapters: agentOf(config.agent.model).isHosted && trainsWeights(config),
    ...(await taskColumnsOf(db, { config, taskVersions })),
    transitions: { create: { status: "running" as const } },
  };
  const playbooks = (inherited: Line[]) =>
    usesPlaybook(config) ? { create: firstPlaybook(config, inherited) } : undefined;
  if (!from) return (await db.run.create({ data: { ...data, playbooks: playbooks([]) } })).id;

  const parent = await loadRun(db, from.runId);
  const [problem] = forkProblems(parent.config, config);
  if (problem) throw new SettingError(problem);
  const hadPlaybook = usesPlaybook(parent.config);
  const hasWeights = !hadPlaybook || agentOf(parent.config.agent.model).isTrainable;
  const inherited = {
    playbooks: playbooks(hadPlaybook ? await loadPlaybook(db, parent.id, from.step) : []),
    checkpoints: hasWeights
      ? { create: { step: 0, digest: await checkpointDigest(db, parent.id, hadPlaybook ? 0 : from.step) } }
      : undefined,
  };
  return (await db.run.create({ data: { ...data, ...inherited, parentId: parent.id, parentStep: from.step } })).id;
}

/** The run itself, and any others of its study. */
export async function sharersOfBudget(db: Tx, id: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ id: string }[]>`
    SELECT id FROM "Run" WHERE "studyId" = (SELECT "studyId" FROM "Run" WHERE id = ${id}) ORDER BY id`;
  return rows.length > 0 ? rows.map((row) => row.id) : [id];
}

export async function markActive(db: Tx, id: string): Promise<void> {
  await db.$executeRaw`UPDATE "Run" SET "activeAt" = now() WHERE id = ${id} AND "activeAt" < now() - interval '1 s'`;
}

export async function noteDelay(db: Tx, id: string, delay: string | null): Promise<void> {
  await db.run.updateMany({ where: { id }, data: { delay: delay && storableText(delay) } });
}

/** Returns those that the run has, which another worker may have stored first. */
export function keepListPrices(db: Db, id: string, found: ListPrices): Promise<ListPrices> {
  return db.$transaction(async (tx) => {
    const run = await lockRun(tx, id);
    if (run.listPrices) return run.listPrices;
    await tx.run.update({ where: { id }, data: await taskColumnsOf(tx, { ...run, listPrices: found }) });
    return found;
  });
}

export async function markPrepared(db: Tx, run: StoredRun): Promise<void> {
  const { taskVersions } = await taskColumnsOf(db, run);
  const modelFacts = COLUMNS.run.modelFacts.encode(run.modelFacts);
  const data = { taskVersions, modelFacts, codeVersion: run.codeVersion, preparedAt: new Date() };
  await db.run.update({ where: { id: run.id }, data });
}

/** For a run that put off its baselines, and now needs them. */
export async function markUnprepared(db: Tx, id: string): Promise<void> {
  await db.run.update({ where: { id }, data: { preparedAt: null } });
}

/** `event` is what the webhook was told. Null is a run that is going well again. */
export async function markReported(db: Tx, id: string, event: string | null): Promise<void> {
  await db.run.updateMany({ where: { id }, data: { reportedAs: event } });
}
