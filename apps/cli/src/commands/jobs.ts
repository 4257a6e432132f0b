import { formatEval, formatScore } from "@trainwright/core";
import { probeJob } from "@trainwright/harness";
import { type Task, variantOf } from "@trainwright/tasks";
import { readEnv } from "../env.ts";
import { jobStepLine } from "../follow.ts";
import { ensureSandbox } from "../install/programs.ts";
import { INTERRUPTED_EXIT_CODE, type OutputOptions, printResult } from "../output.ts";
import { readJobFolder } from "../read-files.ts";
import { loadTask, TRAINING_SERVICES, withApi } from "../with-api.ts";

interface JobOptions extends OutputOptions {
  task: string;
  seed?: number;
  baseModel?: string[];
}

interface JobResult {
  status: string;
  errors: string[];
  pre: number | null;
  bestPre: number | null;
  post: number | null;
  reward: number | null;
  preCutOff?: number | null;
  bestPreCutOff?: number | null;
  postCutOff?: number | null;
}

function describe({ status, errors, pre, bestPre, post, reward, ...cut }: JobResult): string {
  const lines = [`Status: ${status}`, ...errors.map((error) => `- ${error}`)];
  if (post !== null) {
    lines.push(
      `Hidden score: ${formatEval(pre, cut.preCutOff)} before, ${formatEval(post, cut.postCutOff)} after`,
      `Best baseline: ${formatEval(bestPre, cut.bestPreCutOff)}`,
    );
  }
  if (reward !== null) lines.push(`Reward: ${formatScore(reward)}`);
  return lines.join("\n");
}

async function taskOf({ task, baseModel = [] }: JobOptions): Promise<Task> {
  return variantOf(await loadTask(task), { baseModels: baseModel, split: "hidden" });
}

export async function check(folder: string, options: JobOptions): Promise<void> {
  const [task, files] = [await taskOf(options), readJobFolder(folder)];
  const errors = await probeJob((await ensureSandbox(readEnv())).sandbox, task, files);
  const status = errors.length === 0 ? "valid" : "invalid";
  const result = { status, errors, pre: null, bestPre: null, post: null, reward: null };
  printResult(options, result, describe(result));
}

export async function run(folder: string, options: JobOptions): Promise<void> {
  const [task, files] = [await taskOf(options), readJobFolder(folder)];
  await withApi(TRAINING_SERVICES, async ({ api, changes }) => {
    const id = await api.jobs.submit({ task: task.name, files, seed: options.seed, baseModels: options.baseModel });
    let shown = 0;
    for await (const _ of changes(`job:${id.jobId}`)) {
      const { steps, isFinished } = await api.jobs.get(id);
      for (const report of steps.slice(shown)) console.error(jobStepLine(report));
      shown = steps.length;
      if (isFinished) break;
    }
    // Changes nothing unless the wait was interrupted.
    await api.jobs.cancel(id);

    const { status, errors, pre, bestPre, post, ...job } = await api.jobs.get(id);
    const { preCutOff, bestPreCutOff, postCutOff, trainSeconds, confusion } = job;
    const reward = (await api.jobs.reward(id))?.reward ?? null;
    const result = {
      ...id,
      status,
      errors,
      pre,
      bestPre,
      post,
      reward,
      preCutOff,
      bestPreCutOff,
      postCutOff,
      trainSeconds,
      confusion,
    };
    printResult(options, result, `${describe(result)}\nJob: ${id.jobId}`);
    if (status === "errored") process.exitCode = 1;
    if (status === "cancelled") process.exitCode = INTERRUPTED_EXIT_CODE;
  });
}
