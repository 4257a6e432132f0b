import {
  callMessage,
  checkToolCall,
  type EnvironmentCall,
  type EnvironmentReply,
  type Files,
  JobCrash,
  type Message,
  type Method,
  methodsOf,
} from "@trainwright/core";
import type { JobEnvironment, OpenEnvironment, Task } from "@trainwright/tasks";
import { z } from "zod";
import { type Sandbox, withRunner } from "./sandboxes.ts";

export type { JobEnvironment };

const MAX_QUOTED_CHARS = 200;

const Solved = z.object({
  prompt: z.string(),
  calls: z.array(
    z
      .union([z.object({ name: z.string(), arguments: z.string() }), z.object({ reply: z.string() })])
      .and(z.object({ output: z.string() })),
  ),
  answer: z.string(),
});

/** What SFT trains on. `steps` holds each call and its result, and each reply but the last with the user's turn after it. */
export interface Demonstration {
  prompt: string;
  steps: Message[];
  answer: string;
}

const RESULTS = {
  prompt: z.string(),
  demonstration: Solved,
  tools: z.object({ outputs: z.array(z.string()), state: z.string() }),
  respond: z.object({ outputs: z.tuple([z.string().nullable()]), state: z.string() }),
  reward: z.number(),
  talks: z.boolean(),
};
export const Reply = z
  .union([
    z.object({ error: z.string().max(2000) }),
    z.object({ results: z.array(z.unknown()), sandboxSeconds: z.number().min(0) }),
  ])
  .and(z.object({ printed: z.string() }));

export interface SandboxedJob {
  task: Pick<Task, "tools" | "limits" | "files" | "instance" | "packages" | "talks">;
  files: Files;
  seed: number;
  /** Its stages', which decide the functions that it must define. By default they are read from job.toml. */
  methods?: Method[];
  isProbe?: boolean;
  /** Gets what the job's code prints, which is otherwise dropped. */
  onPrint?(text: string): void;
}

export function withJobEnvironment<T>(
  sandbox: Sandbox,
  { task, files, seed, methods = methodsOf(files), isProbe = false, onPrint }: SandboxedJob,
  work: (environment: JobEnvironment) => Promise<T>,
): Promise<T> {
  const { callSeconds, memoryMb } = task.limits;
  const forGrpo = [...(task.tools.length > 0 ? ["call_tool"] : []), "reward", ...(task.talks ? ["respond"] : [])];
  const required = ["make_example", ...(methods.includes("grpo") ? forGrpo : [])];
  const tools = Object.fromEntries(task.tools.map(({ name, parameters }) => [name, Object.keys(parameters.shape)]));
  return withRunner(sandbox, task.packages, async (runner) => {
    await runner.load({ ...files, ...task.files }, { seed, callSeconds, memoryMb, required, tools, isProbe });
    return work(async (calls, timeoutSeconds) => {
      const request = JSON.stringify(calls.map((call) => withCheckedTools(task, call)));
      const { line, seconds } = await runner.exchange(request, timeoutSeconds);
      const { results, sandboxSeconds } = readReply(line, calls, onPrint);
      return {
        results: results.map((result, index) =>
          calls[index]?.op === "demonstration" ? demonstrationOf(task, Solved.parse(result)) : result,
        ),
        sandboxSeconds: Math.max(sandboxSeconds, seconds),
      };
    });
  });
}

/** For rollouts that are played side by side. The runner answers one batch at a time, so theirs take turns. */
export function environmentsIn(sandbox: Sandbox): OpenEnvironment {
  return (job, work) =>
    withJobEnvironment(sandbox, { ...job, methods: [] }, (environment) => {
      let last: Promise<unknown> = Promise.resolve();
      return work((calls, timeoutSeconds) => {
        const reply = last.then(() => environment(calls, timeoutSeconds));
        last = reply.catch(() => {});
        return reply;
      });
    });
}

function demonstrationOf(task: SandboxedJob["task"], { prompt, calls, answer }: z.infer<typeof Solved>): Demonstration {
  if (task.instance?.admits?.(prompt, answer) === false) {
    const example = JSON.stringify({ input: prompt, answer }).slice(0, MAX_QUOTED_CHARS);
    throw new JobCrash(`Every example must be a row of the pool, and this is none: ${example}`);
  }
  const steps = calls.flatMap(({ output, ...call }, turn): Message[] => {
    if ("reply" in call)
      return [
        { role: "assistant", content: call.reply },
        { role: "user", content: output },
      ];
    const checked = checkToolCall(task.tools, call);
    if ("error" in checked) throw new JobCrash(`solve() made a call that the eval would refuse. ${checked.error}`);
    const id = `call_${turn}_0`;
    return [callMessage(call.name, checked.arguments, id), { role: "tool", tool_call_id: id, content: output }];
  });
  return { prompt, steps, answer };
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
