import {
  computeReward,
  DEFAULT_RUN_CONFIG,
  EVAL_KINDS,
  Files,
  InputError,
  ITEM_FILTERS,
  isSuitesOwn,
  MAX_SEED,
  ModelName,
  type Prediction,
  parseInput,
  RunConfig,
  suitsPrimeRl,
  TRAINERS,
  trainedScores,
  workspaceProblem,
} from "@trainwright/core";
import {
  cancelHandWrittenJob,
  createJob,
  createRescores,
  createTrial,
  deleteJob,
  loadJob,
  loadRun,
  viewEvalItems,
  viewJob,
  viewJobLog,
  viewJobsOfRun,
  viewProgress,
  viewRescores,
  viewTrial,
} from "@trainwright/db";
import {
  askingOf,
  doFileWork,
  findTask,
  knownTasks,
  listTasks,
  requireTask,
  TableChoice,
  type Task,
} from "@trainwright/tasks";
import { TRPCError } from "@trpc/server";
import { z } from "zod";
import { askWorker } from "../ask-worker.ts";
import { announce } from "../launch.ts";
import { refuseUnpriced } from "../prices.ts";
import { bytesOf, type Context, Id, procedure, router } from "../trpc.ts";

const PREDICT_TIMEOUT_MS = 900_000;

const OfJob = z.object({ jobId: Id });

const Submission = z.object({
  task: z.string(),
  files: Files,
  seed: z.int().min(0).max(MAX_SEED).default(0),
  baseModels: z.array(ModelName).max(8).default([]),
  trainer: z.enum(TRAINERS).default("built-in"),
});

const OfFile = OfJob.extend({
  fileBase64: z.string(),
  inputColumns: z.array(z.string()).min(1).max(100).optional(),
  ...TableChoice.shape,
});

async function taskOfJob({ db }: Context, jobId: string): Promise<Task> {
  const { task, datasetVersion } = await loadJob(db, jobId);
  return findTask(db, task, datasetVersion);
}

const askingOfJob = (context: Context, jobId: string) => taskOfJob(context, jobId).then(askingOf);

/** Whoever has a suite's items can write a job that knows their answers. */
async function refuseSuitesItems({ db, access }: Context, jobId: string): Promise<void> {
  if (access !== "read-only") return;
  const { task: name, runId } = await loadJob(db, jobId);
  if (isSuitesOwn({ name }) || (runId && (await loadRun(db, runId)).config.suite))
    throw new TRPCError({ code: "FORBIDDEN", message: "A suite's items are hidden from a read-only token." });
}

/** Whether training and scoring a job of this task on the user's own nodes can cost anything. */
async function canCost({ db }: Context, task: Task | null): Promise<boolean> {
  const priced = await db.node.count({ where: { isRented: false, priceUsdPerHour: { gt: 0 } } });
  return task?.scorer.kind === "judge" || priced + (await db.nodePrice.count({ where: { usdPerHour: { gt: 0 } } })) > 0;
}

export const jobs = router({
  list: procedure("The jobs that are part of no run and have no named model, newest first.").query(async ({ ctx }) =>
    (await viewJobsOfRun(ctx.db, null)).filter(({ modelVersion }) => modelVersion === null).reverse(),
  ),
  delete: procedure("Deletes a job written by hand, with its model and its scores.")
    .input(OfJob)
    .mutation(async ({ ctx, input }) => {
      await deleteJob(ctx.db, input.jobId);
      await ctx.bus.live.publish("models");
    }),

  get: procedure("A job with its files, steps and scores.")
    .input(OfJob)
    .query(async ({ ctx, input }) => {
      const job = await viewJob(ctx.db, input.jobId);
      // Its files and its examples are the instance's answers.
      if (job.isStart === false && job.instance !== null) await refuseSuitesItems(ctx, job.jobId);
      const task = requireTask(await knownTasks(ctx.db, job.datasetVersion), job.task);
      const majorityBaseline = job.split === "hidden" ? task.majorityBaseline : null;
      return { ...job, timeLimitSeconds: task.timeLimitSeconds, majorityBaseline };
    }),

  progress: procedure("What a job is doing.")
    .input(OfJob)
    .query(({ ctx, input }) => viewProgress(ctx.db, input)),

  log: procedure("A job's log.")
    .input(OfJob)
    .query(({ ctx, input }) => viewJobLog(ctx.db, input.jobId)),

  items: procedure(
    "A job's eval, item by item, beside one of its baselines. With no `offset`, the items are spread over all that match.",
  )
    .input(
      OfJob.extend({
        filter: z.enum(ITEM_FILTERS).optional(),
        against: z.enum(EVAL_KINDS).optional(),
        answer: z.string().optional(),
        offset: z.int().min(0).optional(),
        limit: z.int().min(1).max(1000).default(50),
      }),
    )
    .query(async ({ ctx, input }) => {
      await refuseSuitesItems(ctx, input.jobId);
      return viewEvalItems(ctx.db, input);
    }),

  inputs: procedure("A file's rows, each with the input that a job's model would be given. It stores nothing.")
    .input(OfFile)
    .mutation(async ({ ctx, input: { jobId, fileBase64, ...choices } }) =>
      (ctx.fileWork ?? doFileWork)("inputs", bytesOf(fileBase64), await askingOfJob(ctx, jobId), choices),
    ),
  withPredictions: procedure("The same file, in its own format, with a prediction beside each row. It stores nothing.")
    .input(
      OfFile.extend({
        predictions: z.array(z.object({ prediction: z.string().nullable(), confidence: z.number().nullable() })),
      }),
    )
    .mutation(async ({ ctx, input: { jobId, fileBase64, predictions, ...choices } }) => {
      const [work, asking] = [ctx.fileWork ?? doFileWork, await askingOfJob(ctx, jobId)];
      const file = await work("withPredictions", bytesOf(fileBase64), asking, choices, predictions);
      return { fileBase64: file.toString("base64") };
    }),
  predict: procedure("A job's model's prediction and confidence, for each of up to 256 inputs.")
    .input(OfJob.extend({ inputs: z.array(z.string()).max(256) }))
    .mutation(async ({ ctx, input }) => {
      await loadJob(ctx.db, input.jobId);
      const predictions = await askWorker<Prediction[]>(ctx, { kind: "predict", ...input }, PREDICT_TIMEOUT_MS);
      if (!predictions) throw new InputError("No worker answers, and only a worker can reach the model.");
      return predictions;
    }),

  reward: procedure("What an agent would earn, by default, for this job at its first attempt.")
    .input(OfJob)
    .query(async ({ ctx, input }) => {
      const job = await loadJob(ctx.db, input.jobId);
      if (!["succeeded", "crashed", "invalid"].includes(job.status)) return null;
      const trained = trainedScores(job, requireTask(await knownTasks(ctx.db), job.task).timeLimitSeconds);
      return computeReward({ attempts: 1, valid: job.status !== "invalid", trained }, DEFAULT_RUN_CONFIG.reward);
    }),

  submit: procedure("Queues a job written by hand, which a worker probes, trains and scores.")
    .input(Submission)
    .mutation(async ({ ctx, input }) => {
      const problem = workspaceProblem(input.files, DEFAULT_RUN_CONFIG.episode);
      if (problem) throw new InputError(problem);
      if (input.trainer === "prime-rl" && !suitsPrimeRl(input.files))
        throw new InputError("Only the built-in trainer does sft, classify or several stages.");
      const { name: task, datasetVersion } = requireTask(await listTasks(ctx.db), input.task);
      return { jobId: await createJob(ctx.db, { ...input, task, datasetVersion, split: "hidden" }) };
    }),

  rescore: procedure(
    "Starts a run that trains a job again with new seeds, and scores each on fresh items if its task can draw any. It needs a budget if it can cost anything.",
  )
    .input(OfJob.extend({ times: z.int().min(1).max(20).default(3), budgetUsd: z.number().positive().optional() }))
    .mutation(async ({ ctx, input: { jobId, times, budgetUsd } }) => {
      const task = await taskOfJob(ctx, jobId);
      if (budgetUsd === undefined && (await canCost(ctx, task)))
        throw new InputError("budgetUsd: these repeats use a judge or a node with a price, and so must have a budget.");
      const config = parseInput(RunConfig, { mode: "rescore", tasks: [task.name], budgetUsd }, "The repeats");
      await refuseUnpriced(ctx, config);
      const started = await createRescores(ctx.db, jobId, times, {
        config,
        taskVersions: { [task.name]: task.evalVersion() },
      });
      if (started.runId) await announce(ctx, started.runId);
      return started;
    }),
  rescores: procedure("What `jobs.rescore` has queued, with the mean score and its 95% margin.")
    .input(OfJob)
    .query(async ({ ctx, input: { jobId } }) => {
      await loadJob(ctx.db, jobId);
      const task = await taskOfJob(ctx, jobId).catch(() => null);
      const drawsItems = task?.withSecretItems !== undefined;
      return { ...(await viewRescores(ctx.db, jobId)), drawsItems, needsBudget: await canCost(ctx, task) };
    }),

  cancel: procedure("Cancels a job written by hand.")
    .input(OfJob)
    .mutation(({ ctx, input }) => cancelHandWrittenJob(ctx.db, input.jobId)),

  try: procedure(
    "Queues an input for a job's model, before and after training. Its tools see the world of a dev example.",
  )
    .input(OfJob.extend({ input: z.string().min(1).max(20_000), example: z.int().min(0).max(100).default(0) }))
    .mutation(async ({ ctx, input: { jobId, example, input } }) => {
      if (!(await loadJob(ctx.db, jobId)).weightsDigest) throw new InputError(`Job ${jobId} has no trained model.`);
      const trialId = await createTrial(ctx.db, jobId, example, input);
      await ctx.bus.queues.enqueue("tryModel", trialId);
      return { trialId };
    }),
  trial: procedure("The replies that `jobs.try` asked for.")
    .input(z.object({ trialId: Id }))
    .query(({ ctx, input }) => viewTrial(ctx.db, input.trialId)),
});
