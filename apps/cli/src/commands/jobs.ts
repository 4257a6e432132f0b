import { formatScore } from "@trainwright/core";
import { probeJob } from "@trainwright/harness";
import { findTask } from "@trainwright/tasks";
import { readEnv } from "../env.ts";
import { ensureSandbox } from "../install/programs.ts";
import { INTERRUPTED_EXIT_CODE, type OutputOptions, printResult } from "../output.ts";
import { readJobFolder } from "../read-files.ts";
import { TRAINING_SERVICES, withApi } from "../with-api.ts";

interface JobOptions extends OutputOptions {
  task: string;
  seed?: number;
}

interface JobResult {
  status: string;
  errors: string[];
  pre: number | null;
  bestPre: number | null;
  post: number | null;
  reward: number | null;
}

function describe({ status, errors, pre, bestPre, post, reward }: JobResult): string {
  const lines = [`Status: ${status}`, ...errors.map((error) => `- ${error}`)];
  if (post !== null) {
    lines.push(
      `Hidden score: ${formatScore(pre)} before, ${formatScore(post)} after (best baseline ${formatScore(bestPre)})`,
    );
  }
  if (reward !== null) lines.push(`Reward: ${formatScore(reward)}`);
  return lines.join("\n");
}

export async function check(folder: string, options: JobOptions): Promise<void> {
  const [task, files] = [findTask(options.task), readJobFolder(folder)];
  const errors = await probeJob((await ensureSandbox(readEnv())).sandbox, task, files);
  const status = errors.length === 0 ? "valid" : "invalid";
  const result = { status, errors, pre: null, bestPre: null, post: null, reward: null };
  printResult(options, result, describe(result));
}

export async function run(folder: string, options: JobOptions): Promise<void> {
  const [task, files] = [findTask(options.task), readJobFolder(folder)];
  await withApi(TRAINING_SERVICES, async ({ api, changes }) => {
    const id = await api.jobs.submit({ task: task.name, files, seed: options.seed });
    let shown = 0;
    for await (const _ of changes(`job:${id.jobId}`)) {
      const { steps, isFinished } = await api.jobs.get(id);
      for (const { step, metrics } of steps.slice(shown))
        console.error(`step ${step}  reward ${formatScore(metrics.reward)}`);
      shown = steps.length;
      if (isFinished) break;
    }
    // Changes nothing unless the wait was interrupted.
    await api.jobs.cancel(id);

    const { status, errors, pre, bestPre, post, trainSeconds } = await api.jobs.get(id);
    const reward = (await api.jobs.reward(id))?.reward ?? null;
    const result = { ...id, status, errors, pre, bestPre, post, reward, trainSeconds };
    printResult(options, result, describe(result));
    if (status === "errored") process.exitCode = 1;
    if (status === "cancelled") process.exitCode = INTERRUPTED_EXIT_CODE;
  });
}
