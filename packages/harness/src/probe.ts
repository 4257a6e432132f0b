import {
  callMessage,
  checkJobConfig,
  ENVIRONMENT_FILE,
  type EnvironmentCall,
  type Files,
  JobCrash,
  type Message,
  methodOf,
  readFile,
} from "@trainwright/core";
import type { Task } from "@trainwright/tasks";
import { withJobEnvironment } from "./sandbox/job-environment.ts";
import type { Sandbox } from "./sandbox/sandboxes.ts";

const EXAMPLES = [0, 1, 2];
/** Only reached by code that defeats the runner's own timers. */
const BACKSTOP_FACTOR = 10;

type Ask = (calls: EnvironmentCall[]) => Promise<unknown[]>;

/** What is wrong with a job, in words that its author can act on. No errors means valid. */
export async function probeJob(sandbox: Sandbox, task: Task, files: Files): Promise<string[]> {
  return [...probeConfig(task, files), ...(await probeEnvironment(sandbox, task, files))];
}

export function probeConfig(task: Task, files: Files): string[] {
  const config = checkJobConfig(files, task.limits);
  return config.ok ? [] : config.errors;
}

export async function probeEnvironment(sandbox: Sandbox, task: Task, files: Files): Promise<string[]> {
  if (readFile(files, ENVIRONMENT_FILE) === undefined) return [`${ENVIRONMENT_FILE} is missing`];
  try {
    await withJobEnvironment(sandbox, { task, files, seed: 0 }, async (environment) => {
      const ask: Ask = async (calls) => (await environment(calls, task.limits.callSeconds * BACKSTOP_FACTOR)).results;
      const demonstrations = EXAMPLES.map((example) => ({ op: "demonstration" as const, example }));
      await (methodOf(files) === "sft" ? ask(demonstrations) : rehearse(task, ask));
    });
    return [];
  } catch (error) {
    if (error instanceof JobCrash) return [error.message];
    throw error;
  }
}

/** Draws examples, calls each tool as the dev examples do, and scores rollouts like an untrained model's. */
async function rehearse(task: Task, ask: Ask): Promise<void> {
  const devCalls = task.devExamples().flatMap(({ calls }) => calls);
  const toolTurns = task.tools.flatMap(({ name }) => {
    const call = devCalls.find((each) => each.name === name);
    return call ? [callMessage(name, call.arguments)] : [];
  });

  for (const example of EXAMPLES) {
    const [prompt] = await ask([{ op: "prompt", example }]);
    const opening: Message[] = [
      { role: "system", content: task.systemPrompt },
      { role: "user", content: String(prompt) },
    ];
    const rollouts: Message[][] = [[...opening, { role: "assistant", content: "" }]];
    for (const turn of toolTurns) {
      const calls = (turn.tool_calls ?? []).map((call) => call.function);
      const [result] = (await ask([{ op: "tools", example, state: "{}", calls }])) as { outputs: string[] }[];
      const content = result?.outputs[0] ?? "";
      const answered: Message[] = [
        { role: "tool", tool_call_id: "call", content },
        { role: "assistant", content },
      ];
      rollouts.push([...opening, turn], [...opening, turn, ...answered]);
    }
    await ask(rollouts.map((messages) => ({ op: "reward", example, messages })));
  }
}
