import {
  computeReward,
  DEFAULT_RUN_CONFIG,
  Files,
  InputError,
  MAX_SEED,
  trainedScores,
  workspaceProblem,
} from "@trainwright/core";
import { cancelHandWrittenJob, createHandWrittenJob, viewJob } from "@trainwright/db";
import { findTask } from "@trainwright/tasks";
import { z } from "zod";
import { Id, procedure, router } from "./trpc.ts";

const OfJob = z.object({ jobId: Id });

export const jobs = router({
  get: procedure.input(OfJob).query(async ({ ctx, input }) => {
    const job = await viewJob(ctx.db, input.jobId);
    return { ...job, timeLimitSeconds: findTask(job.task).limits.timeLimitSeconds };
  }),

  /** What an agent would earn, by default, for submitting this job at its first attempt. */
  reward: procedure.input(OfJob).query(async ({ ctx, input }) => {
    const job = await viewJob(ctx.db, input.jobId);
    if (!["succeeded", "crashed", "invalid"].includes(job.status)) return null;
    const trained = trainedScores(job, findTask(job.task).limits.timeLimitSeconds);
    return computeReward({ attempts: 1, valid: job.status !== "invalid", trained }, DEFAULT_RUN_CONFIG.reward);
  }),

  /** Queues a job written by hand. A worker probes it, then trains and scores it. */
  submit: procedure
    .input(z.object({ task: z.string(), files: Files, seed: z.int().min(0).max(MAX_SEED).default(0) }))
    .mutation(async ({ ctx, input }) => {
      const problem = workspaceProblem(input.files, DEFAULT_RUN_CONFIG.episode);
      if (problem) throw new InputError(problem);
      return { jobId: await createHandWrittenJob(ctx.db, findTask(input.task).name, input.files, input.seed) };
    }),

  cancel: procedure.input(OfJob).mutation(({ ctx, input }) => cancelHandWrittenJob(ctx.db, input.jobId)),
});
