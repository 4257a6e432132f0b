import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import {
  checkToolCall,
  type EnvironmentCall,
  type EnvironmentReply,
  Files,
  JobCrash,
  methodOf,
} from "@trainwright/core";
import type { Task } from "@trainwright/tasks";
import { z } from "zod";
import { SandboxedProcess } from "./sandboxed-process.ts";
import type { Sandbox } from "./sandboxes.ts";

const WORKSPACE_PREFIX = "trainwright-job-";

const RESULTS = {
  prompt: z.string(),
  demonstration: z.object({ prompt: z.string(), answer: z.string() }),
  tools: z.object({ outputs: z.array(z.string()), state: z.string() }),
  reward: z.number(),
};
const Reply = z
  .union([
    z.object({ error: z.string().max(2000) }),
    z.object({ results: z.array(z.unknown()), sandboxSeconds: z.number().min(0) }),
  ])
  .and(z.object({ printed: z.string() }));

/** Answers a batch of calls with the job's own code. Throws a JobCrash when that code fails. */
export type JobEnvironment = (calls: EnvironmentCall[], timeoutSeconds: number) => Promise<EnvironmentReply>;

export interface SandboxedJob {
  task: Pick<Task, "tools" | "limits" | "files">;
  files: Files;
  seed: number;
  /** Gets what the job's code prints, which is otherwise dropped. */
  onPrint?(text: string): void;
}

export async function withJobEnvironment<T>(
  sandbox: Sandbox,
  { task, files, seed, onPrint }: SandboxedJob,
  work: (environment: JobEnvironment) => Promise<T>,
): Promise<T> {
  const workspace = await mkdtemp(join(tmpdir(), `${WORKSPACE_PREFIX}${process.pid}-`));
  let runner: SandboxedProcess | undefined;
  try {
    for (const [path, content] of Object.entries(Files.parse({ ...files, ...task.files }))) {
      await mkdir(dirname(join(workspace, path)), { recursive: true });
      await writeFile(join(workspace, path), content);
    }
    const { callSeconds, memoryMb } = task.limits;
    const forGrpo = task.tools.length > 0 ? ["call_tool", "reward"] : ["reward"];
    const required = ["make_example", ...(methodOf(files) === "sft" ? [] : forGrpo)];
    const runnerArgument = JSON.stringify([seed, callSeconds, memoryMb, required]);
    const started = new SandboxedProcess(sandbox.start({ workspace, runnerArgument, memoryMb }));
    runner = started;
    await started.start();
    return await work(async (calls, timeoutSeconds) => {
      const request = JSON.stringify(calls.map((call) => withCheckedTools(task, call)));
      const before = performance.eventLoopUtilization();
      const line = await started.exchange(request, timeoutSeconds);
      // The job can stop the runner's clock, but not ours. Only our idle time counts, as the rest may be our own work.
      const waitedSeconds = performance.eventLoopUtilization(before).idle / 1000;
      const { results, sandboxSeconds } = readReply(line, calls, onPrint);
      return { results, sandboxSeconds: Math.max(sandboxSeconds, waitedSeconds) };
    });
  } finally {
    runner?.stop();
    await rm(workspace, { recursive: true, force: true });
  }
}

/** Removes the workspaces of workers that were killed. */
export async function removeAbandonedWorkspaces(): Promise<void> {
  for (const name of (await readdir(tmpdir())).filter((each) => each.startsWith(WORKSPACE_PREFIX))) {
    try {
      process.kill(Number.parseInt(name.slice(WORKSPACE_PREFIX.length), 10), 0);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ESRCH")
        await rm(join(tmpdir(), name), { recursive: true, force: true }).catch(() => {});
    }
  }
}

/** A malformed call gets the same error as in the eval, and never reaches the job's code. */
function withCheckedTools(task: SandboxedJob["task"], call: EnvironmentCall): object {
  if (call.op !== "tools") return call;
  const calls = call.calls.map((each) => {
    const checked = checkToolCall(task.tools, each);
    return "error" in checked ? checked : { name: checked.tool.name, arguments: checked.arguments };
  });
  return { ...call, calls };
}

/** The job's code shares a process with the runner, so even the runner's replies are checked. */
function readReply(line: string, calls: EnvironmentCall[], onPrint: SandboxedJob["onPrint"]): EnvironmentReply {
  const garbled = new JobCrash("environment.py wrote to the sandbox's own channel.");
  let reply: z.infer<typeof Reply>;
  try {
    reply = Reply.parse(JSON.parse(line));
  } catch {
    throw garbled;
  }
  if (reply.printed) onPrint?.(reply.printed);
  if ("error" in reply) throw new JobCrash(reply.error);

  const { results, sandboxSeconds } = reply;
  const fits = (call: EnvironmentCall, index: number) => {
    if (call.op !== "tools") return RESULTS[call.op].safeParse(results[index]).success;
    return RESULTS.tools.safeParse(results[index]).data?.outputs.length === call.calls.length;
  };
  if (results.length !== calls.length || !calls.every(fits)) throw garbled;
  return { results, sandboxSeconds };
}
