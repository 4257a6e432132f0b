/** Lists, renames, copies and deletes a user's task, of any kind that is stored as JSON. */
import { InputError, isSuitesOwn, type Scorer } from "@trainwright/core";
import { changeTask, type Db, dropUnusedRows, forgetItems, type Tx } from "@trainwright/db";
import { knownTasks, taskIn } from "../catalog.ts";
import type { Task } from "../task.ts";
import { refuseIfBusy, storeTasks } from "./add-remove.ts";
import { type LabelledSource, systemPromptOf } from "./labelled/labelled-task.ts";
import { buildTask, goodRows } from "./labelled/prepare.ts";
import { type KnownSplits, type LabelledItem, SPLIT_NAMES, type Splits } from "./labelled/split.ts";
import { listSources, sourceOf, tasksIn } from "./stored.ts";

const SLOW = { timeout: 120_000 };

async function ownTask(db: Tx, name: string) {
  const entry = (await listSources(db)).find((each) => each.name === name && !each.isRemoved);
  if (entry?.kind === "family")
    throw new InputError(`${name} is a family. Change its module, or: trainwright family remove ${name}`);
  if (!entry || isSuitesOwn(entry)) throw new InputError(`You have added no task "${name}".`);
  return entry;
}

export async function itemsOfTask(db: Tx, name: string): Promise<(LabelledItem & { split: keyof Splits })[]> {
  const own = await ownTask(db, name);
  if (own.kind !== "labelled")
    throw new InputError(`${name} draws its items. Only a task from a file has a list of them.`);
  const splits: Splits = JSON.parse(await sourceOf(db, own));
  return SPLIT_NAMES.flatMap((split) => splits[split].map((item) => ({ ...item, split })));
}

/** The split of every input that any version of this task's dataset has held. An input that was in two is hidden. */
export async function knownSplitsOf(db: Tx, name: string): Promise<KnownSplits> {
  const known: KnownSplits = new Map();
  const where = { task: { name, kind: "labelled" } } as const;
  for (const dataset of await db.dataset.findMany({ where, select: { digest: true }, orderBy: { version: "desc" } })) {
    const splits: Splits = JSON.parse(await sourceOf(db, dataset));
    for (const split of SPLIT_NAMES) for (const { input } of splits[split]) known.set(input, split);
  }
  return known;
}

export function storeLabelled(db: Tx, source: LabelledSource, options?: { asNextVersion?: boolean }): Promise<Task[]> {
  return storeTasks(db, { name: source.name, kind: "labelled", source: JSON.stringify(source) }, options);
}

export function renameTask(db: Db, name: string, to: string): Promise<void> {
  return db.$transaction(async (tx) => {
    await ownTask(tx, name);
    if (to === name) return;
    // A run's seeds follow from its tasks' names.
    await refuseIfBusy(tx, name);
    if (taskIn(await knownTasks(tx), to))
      throw new InputError(`There is already a task or family "${to}". Choose another name.`);
    await changeTask(tx, name, { name: to });
  }, SLOW);
}

/** Its runs and models stay, under a name that says so. They keep its prompt and its labels, and none of its items. */
export function deleteTask(db: Db, name: string): Promise<void> {
  return db.$transaction(async (tx) => {
    const own = await ownTask(tx, name);
    await refuseIfBusy(tx, name);
    await forgetItems(tx, name, (source) => {
      const maxTokens = tasksIn({ ...own, source })[0]?.limits.maxTokens;
      const items = { train: [], dev: [], selection: [], hidden: [], ownScorer: undefined, taskset: undefined };
      return JSON.stringify({ ...JSON.parse(source), ...items, maxTokens });
    });
    const [known, stem] = [await knownTasks(tx), `${name.slice(0, 45)}-deleted`];
    let left = stem;
    for (let count = 2; taskIn(known, left); count++) left = `${stem}-${count}`;
    await changeTask(tx, name, { name: left, isRemoved: true });
    await dropUnusedRows(tx);
  }, SLOW);
}

export interface TaskChanges {
  description?: string;
  scorer?: Scorer;
  baseModels?: string[];
  /** With it, the items are split again. */
  seed?: number;
}

export async function copyTask(
  db: Tx,
  name: string,
  to: string,
  changes: TaskChanges,
): Promise<{ task: Task; warnings: string[] }> {
  const own = await ownTask(db, name);
  const [{ kind }, fields] = [own, JSON.parse(await sourceOf(db, own))];
  const { baseModels = fields.baseModels, description, scorer, seed } = changes;
  if (kind !== "labelled") {
    if (description !== undefined || scorer || seed !== undefined)
      throw new InputError(
        `${name} is not from a file of inputs and answers, so a copy can change only its base models.`,
      );
    const [task] = await storeTasks(db, {
      name: to,
      kind,
      source: JSON.stringify({ ...fields, name: to, baseModels }),
    });
    return { task: task as Task, warnings: [] };
  }

  const old: LabelledSource = fields;
  const settings = { name: to, baseModels, description: description ?? old.description };
  let [source, warnings]: [LabelledSource, string[]] = [{ ...old, ...settings }, []];
  source.systemPrompt = systemPromptOf(source);
  if (seed !== undefined || (scorer && JSON.stringify(scorer) !== JSON.stringify(old.scorer))) {
    const chosen = scorer ?? old.scorer;
    const rowsOf = (items: LabelledItem[]) =>
      goodRows(
        items.map((item, index) => ({ ...item, place: `Item ${index + 1}` })),
        [],
        chosen,
      ).rows;
    const rows = rowsOf([...old.train, ...old.selection, ...(old.hasTestFile ? [] : old.hidden)]);
    const again = { ...settings, scorer: chosen, seed: seed ?? 0, inputColumn: old.inputColumns };
    ({ source, warnings } = buildTask(rows, old.hasTestFile ? rowsOf(old.hidden) : undefined, again));
    source.trainedColumns = old.trainedColumns;
  }
  return { task: (await storeLabelled(db, source))[0] as Task, warnings };
}
