/** The lab of one episode. Pilots are jobs like any other. Rollouts take no node, so no job delays them. */
import { policyRuntime } from "@trainwright/agents";
import { deriveSeed, type JobMethod, sum } from "@trainwright/core";
import { COLUMNS, type Job, loadJob, type StoredRun, viewJob } from "@trainwright/db";
import { countTokens, environmentsIn, type Lab, runCode, Waiting } from "@trainwright/harness";
import { type ChatEndpoint, playRollout, sampledModel, type Task } from "@trainwright/tasks";
import { z } from "zod";
import type { Engine } from "../context.ts";
import { submitJob } from "../jobs/submit-job.ts";
import { limitsOf } from "../jobs/training-job.ts";
import type { Holder } from "../work/leased-work.ts";

const DRAW_SECONDS = 60;
const Used = z.object({ usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }) });

interface Bench {
  run: StoredRun;
  task: Task;
  methods: readonly JobMethod[];
  episodeId: string;
  repeat: number;
  seed: number;
}

const plannedSteps = ({ configJson }: Pick<Job, "configJson">) =>
  sum(COLUMNS.job.config.decode(configJson)?.stages.map(({ steps }) => steps) ?? []);

export function labOf(engine: Engine, holder: Holder, { run, task, methods, episodeId, repeat, seed }: Bench): Lab {
  const { db, sandbox } = engine;
  return {
    runCode: (files, code) => runCode(sandbox, { ...files, ...task.files }, code, task.limits.memoryMb, task.packages),
    countTokens: (files) =>
      countTokens(sandbox, task, files, {
        methods,
        measure: (request) => policyRuntime(engine, holder.signal).lengthsOf(request),
      }),
    stepsOf: async (jobId) => (await viewJob(db, jobId)).steps,

    async sample(files, model, { count, seq }) {
      const { baseModel, weightsDigest } =
        "jobId" in model ? await loadJob(db, model.jobId) : { ...model, weightsDigest: null };
      const runtime = policyRuntime(engine, holder.signal);
      const endpoint = runtime.chatEndpoint(String(baseModel), weightsDigest ?? undefined);
      const lengths = Array<number>(count).fill(0);
      const counting =
        (index: number): ChatEndpoint =>
        async (body) => {
          const reply = await endpoint(body);
          const { prompt_tokens, completion_tokens } = Used.parse(reply).usage;
          lengths[index] = prompt_tokens + completion_tokens;
          return reply;
        };
      holder.progress.phase("loading", String(baseModel))(0, 0);
      const play = () =>
        environmentsIn(sandbox)({ task, files, seed: deriveSeed(seed, seq) }, async (environment) => {
          const { results } = await environment(
            lengths.map((_, example) => ({ op: "prompt", example })),
            DRAW_SECONDS,
          );
          return Promise.all(
            results.map((prompt, index) => {
              const ask = sampledModel(task, counting(index), { temperature: 1, seed: deriveSeed(seed, seq, index) });
              return playRollout(task, environment, { index, prompt: String(prompt) }, ask);
            }),
          );
        });
      const rollouts = await (weightsDigest ? runtime.withWeights(weightsDigest, play) : play());
      return { rollouts, tokens: sum(lengths) };
    },

    async pilot(files, { limit: labLimit, stopAfter, seq }) {
      const submission = { pilot: { episodeId, labLimit, stopAfter, seq }, repeat };
      const { jobId } = await holder.write((tx) => submitJob(tx, run, task, files, submission));
      const { isFinished, status, post, postCutOff, pre, errors, steps, tokens, trainSeconds } = await viewJob(
        db,
        jobId,
      );
      if (!isFinished || (status !== "succeeded" && status !== "crashed")) throw new Waiting("pilot");
      const job = await loadJob(db, jobId);
      const { mistakesJson } = await db.eval.findUniqueOrThrow({
        where: { id: job.evalId },
        select: { mistakesJson: true },
      });
      // A crash leaves no count of its own work, and its time on the node would grow on a busy machine.
      const usedShare = errors.join().includes("time limit") ? 1 : steps.length / plannedSteps(job);
      return {
        ...{ jobId, errors, steps, untrainedScore: pre, plannedSteps: plannedSteps(job), tokens: tokens ?? 0 },
        result: post === null ? null : { score: post, cutOffShare: Number(postCutOff) },
        mistakes: COLUMNS.eval.mistakes.decode(mistakesJson) ?? [],
        seconds: trainSeconds ?? limitsOf(job, task).seconds * usedShare,
      };
    },
  };
}
