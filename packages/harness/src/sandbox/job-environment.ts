import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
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
import type { Sandbox } from "./bubblewrap.ts";
import { SandboxedProcess } from "./sandboxed-process.ts";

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
  const workspace = await mkdtemp(join(tmpdir(), "trainwright-job-"));
  let runner: SandboxedProcess | undefined;
  try {
    for (const [path, content] of Object.entries(Files.parse({ ...files, ...task.files }))) {
      await mkdir(dirname(join(workspace, path)), { recursive: true });
      await writeFile(join(workspace, path), content);
    }
    const { callSeconds, memoryMb } = task.limits;
    const forGrpo = task.tools.length > 0 ? ["call_tool", "reward"] : ["reward"];
    const required = ["make_example", ...(methodOf(files) === "sft" ? [] : forGrpo)];
    const started = new SandboxedProcess(sandbox(workspace, JSON.stringify([seed, callSeconds, memoryMb, required])));
    runner = started;
    await started.start();
    return await work(async (calls, timeoutSeconds) => {
      const request = JSON.stringify(calls.map((call) => withCheckedTools(task, call)));
      return readReply(await started.exchange(request, timeoutSeconds), calls, onPrint);
    });
  } finally {
    runner?.stop();
    await rm(workspace, { recursive: true, force: true });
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
