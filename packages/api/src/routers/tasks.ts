import {
  BaseModels,
  DEFAULT_BASE_MODELS,
  EnvironmentRequest,
  GeneratorRequest,
  InputError,
  ModelName,
  Scorer,
  TaskName,
  type WorkerRequest,
} from "@trainwright/core";
import { viewModelsOfTask } from "@trainwright/db";
import {
  copyTask,
  DatasetId,
  type DrawnTask,
  deleteTask,
  describeTask,
  doFileWork,
  fetchDataset,
  findTask,
  itemsOfTask,
  knownSplitsOf,
  labelledTask,
  listTasks,
  outlineOf,
  readingOf,
  removeFamily,
  renameTask,
  requireTask,
  storeLabelled,
  storeTasks,
  TableChoice,
  type Task,
  TaskSettings,
  tasksIn,
  tryJunk,
} from "@trainwright/tasks";
import { z } from "zod";
import { askWorker } from "../ask-worker.ts";
import { hubOf } from "../env.ts";
import { bytesOf, type Context, procedure, router } from "../trpc.ts";

const PREVIEW_ITEMS = 8;
/** The first task from reasoning-gym installs it. */
const DRAW_TIMEOUT_MS = 900_000;

const Named = z.object({ name: z.string() });
const Upload = TaskSettings.extend({
  fileBase64: z.string(),
  testBase64: z.string().optional(),
  asNextVersion: z.boolean().default(false),
});
const Layout = Upload.pick({ fileBase64: true, inputColumn: true, answerColumn: true }).extend(TableChoice.shape);
const Drawing = { isPreview: z.boolean().default(false), baseModels: BaseModels.optional() };

const layoutOf = ({ fileWork = doFileWork }: Context, input: z.infer<typeof Layout>) =>
  fileWork("layout", bytesOf(input.fileBase64), readingOf(input));

/** Adding the same file again must change nothing, even if the machine has. */
export async function defaultModels({ db, hasGpu }: Pick<Context, "db" | "hasGpu">, name: string): Promise<string[]> {
  const same = (await listTasks(db)).find((task) => task.name === name);
  if (same) return [...same.baseModels];
  const isFast =
    (await hasGpu?.()) || (await db.node.count({ where: { device: { not: "cpu" }, isRented: false } })) > 0;
  return [DEFAULT_BASE_MODELS[isFast ? "gpu" : "cpu"]];
}

async function prepare(
  context: Context,
  { fileBase64, testBase64, asNextVersion, ...settings }: z.infer<typeof Upload>,
) {
  const baseModels = settings.baseModels ?? (await defaultModels(context, settings.name));
  const test = testBase64 === undefined ? undefined : bytesOf(testBase64);
  const { source, warnings, facts } = await (context.fileWork ?? doFileWork)(
    "prepareTask",
    bytesOf(fileBase64),
    { ...settings, baseModels },
    test,
    asNextVersion ? await knownSplitsOf(context.db, settings.name) : undefined,
  );
  const task = labelledTask(source);
  const { junkScore, warnings: ofJunk } = await tryJunk(task);
  return { source: { ...source, junkScore }, task, facts: { ...facts, warnings: [...warnings, ...ofJunk] } };
}

function detailOf(task: Task) {
  const { datasetVersion, systemPrompt, scorer, referenceJob, tools } = task;
  const shown = { datasetVersion, systemPrompt, scorer, referenceJob, tools: tools.map(({ name }) => name) };
  return { ...describeTask(task), ...shown, examples: task.devExamples() };
}

async function addDrawn(context: Context, request: WorkerRequest, isPreview: boolean) {
  const drawn = await askWorker<DrawnTask>(context, request, DRAW_TIMEOUT_MS);
  if (!drawn) throw new InputError("No worker answers, and only a worker can draw this task's items.");
  return keepDrawn(context.db, drawn, isPreview);
}

export async function keepDrawn(db: Context["db"], { warnings, ...source }: DrawnTask, isPreview: boolean) {
  const [task] = (isPreview ? tasksIn(source) : await storeTasks(db, source)) as [Task];
  return {
    ...detailOf(task),
    warnings,
    sample: task.devExamples(PREVIEW_ITEMS).map(({ prompt, answer }) => ({ input: prompt, answer })),
  };
}

export const tasks = router({
  list: procedure("Every task.").query(({ ctx }) => listTasks(ctx.db)),
  get: procedure("A task with its examples and reference job.")
    .input(Named)
    .query(async ({ ctx, input }) => detailOf(await findTask(ctx.db, input.name))),
  items: procedure("The items of a task from a file, each with its split.")
    .input(Named)
    .query(({ ctx, input }) => itemsOfTask(ctx.db, input.name)),

  outline: procedure("What a job on a task is given: its prompt, tools, limits, files and reference job.")
    .input(Named.extend({ baseModels: z.array(ModelName).max(8).default([]) }))
    .query(async ({ ctx, input }) => outlineOf(await findTask(ctx.db, input.name), input.baseModels)),
  removeFamily: procedure("Removes a family that was added. Its results stay.")
    .input(Named)
    .mutation(({ ctx, input }) => removeFamily(ctx.db, input.name)),

  /** It is a mutation only because a file does not fit in a URL. */
  preview: procedure("How a file would read as a task. It stores nothing.")
    .input(Upload)
    .mutation(async ({ ctx, input }) => {
      const { source, task, facts } = await prepare(ctx, input);
      const gap = Math.ceil(source.train.length / PREVIEW_ITEMS);
      return {
        ...detailOf(task),
        ...facts,
        sample: source.train.filter((_, index) => index % gap === 0),
      };
    }),

  add: procedure(
    "Makes a task from a file of inputs and answers. With `asNextVersion`, a task of that name gets a new dataset, in which no item changes its split.",
  )
    .input(Upload)
    .mutation(async ({ ctx, input }) => {
      const { source, facts } = await prepare(ctx, input);
      await storeLabelled(ctx.db, source, input);
      return { ...requireTask(await listTasks(ctx.db), input.name), ...facts };
    }),
  columns: procedure("The names of a file's columns. It stores nothing.")
    .input(Layout)
    .mutation(async ({ ctx, input }) => (await layoutOf(ctx, input)).columns),
  layout: procedure("A file's columns, its sheets, and whether it can have a header row. It stores nothing.")
    .input(Layout)
    .mutation(({ ctx, input }) => layoutOf(ctx, input)),
  fetchDataset: procedure("A Hugging Face data set's train and test splits, as files for `tasks.add`.")
    .input(z.object({ id: DatasetId }))
    .mutation(async ({ input }) => {
      const { train, test, notice } = await fetchDataset(input.id, hubOf());
      return { fileBase64: train.toString("base64"), testBase64: test?.toString("base64"), notice };
    }),
  models: procedure("The models that have been trained for a task, and scored on its hidden items.")
    .input(Named)
    .query(({ ctx, input }) => viewModelsOfTask(ctx.db, input.name)),
  rename: procedure("Renames a task that was added, and so its models.")
    .input(Named.extend({ to: TaskName }))
    .mutation(({ ctx, input }) => renameTask(ctx.db, input.name, input.to)),
  copy: procedure("Copies a task that was added. With a seed or another scorer, its items are split again.")
    .input(
      Named.extend({
        to: TaskName,
        scorer: Scorer.optional(),
        baseModels: BaseModels.optional(),
        description: TaskSettings.shape.description.unwrap().optional(),
        seed: TaskSettings.shape.seed.unwrap().optional(),
      }),
    )
    .mutation(async ({ ctx, input: { name, to, ...changes } }) => {
      const { task, warnings } = await copyTask(ctx.db, name, to, changes);
      return { ...describeTask(task), warnings };
    }),
  delete: procedure("Deletes a task that was added, with its items. Its runs and models stay.")
    .input(Named)
    .mutation(({ ctx, input }) => deleteTask(ctx.db, input.name)),
  addEnvironment: procedure("Makes a task from the text of an environment file. With `isPreview`, it stores nothing.")
    .input(EnvironmentRequest.extend(Drawing))
    .mutation(async ({ ctx, input: { isPreview, baseModels, ...input } }) =>
      addDrawn(
        ctx,
        { kind: "environment", ...input, baseModels: baseModels ?? (await defaultModels(ctx, input.name)) },
        isPreview,
      ),
    ),
  addGenerator: procedure("Makes a task from a dataset of reasoning-gym. With `isPreview`, it stores nothing.")
    .input(GeneratorRequest.extend(Drawing))
    .mutation(async ({ ctx, input: { isPreview, baseModels, ...input } }) =>
      addDrawn(
        ctx,
        { kind: "generator", ...input, baseModels: baseModels ?? (await defaultModels(ctx, input.name)) },
        isPreview,
      ),
    ),
});
