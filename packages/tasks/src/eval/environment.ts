/** Conversations whose tools and reward are Python, in a sandbox. */
import { clamp, type EnvironmentCall, type EnvironmentReply, type Files, JobCrash } from "@trainwright/core";
import type { CallTool } from "../family.ts";
import type { Task } from "../task.ts";
import { type Ask, type Conversation, converse } from "./conversation.ts";
import type { Evaluator } from "./evaluator.ts";

/** Only reached by code that defeats the runner's own timers. */
const BACKSTOP_FACTOR = 10;

/** Answers a batch of calls with an environment's own code. Throws a JobCrash when that code fails. */
export type JobEnvironment = (calls: EnvironmentCall[], timeoutSeconds: number) => Promise<EnvironmentReply>;

/** Loads files into a sandbox of their own, for as long as `work` takes. */
export type OpenEnvironment = <T>(
  job: { task: Task; files: Files; seed: number },
  work: (environment: JobEnvironment) => Promise<T>,
) => Promise<T>;

export interface Rollout extends Conversation {
  /** Null if the environment's code failed, and then `error` says how. */
  reward: number | null;
  error?: string;
}

const talking = new WeakMap<JobEnvironment, Promise<boolean>>();

/** Whether the file defines respond(). */
export function talksBack(environment: JobEnvironment, { limits }: Pick<Task, "limits">): Promise<boolean> {
  const ask = async () =>
    (await environment([{ op: "talks", example: 0 }], limits.callSeconds * BACKSTOP_FACTOR)).results[0] === true;
  const known = talking.get(environment) ?? ask();
  talking.set(environment, known);
  return known;
}

export async function playRollout(
  task: Task,
  environment: JobEnvironment,
  { index: example, prompt }: { index: number; prompt: string },
  ask: Ask,
): Promise<Rollout> {
  const answer = async (call: EnvironmentCall) =>
    (await environment([call], task.limits.callSeconds * BACKSTOP_FACTOR)).results[0];
  let state = "{}";
  async function move<Output>(call: EnvironmentCall): Promise<Output> {
    const result = (await answer(call)) as { outputs: [Output]; state: string };
    state = result.state;
    return result.outputs[0];
  }
  const callTool = (...[name, args]: Parameters<CallTool>) =>
    move<string>({ op: "tools", example, state, calls: [{ name, arguments: JSON.stringify(args) }] });
  const respond = async (reply: string) =>
    (await talksBack(environment, task)) ? move<string | null>({ op: "respond", example, state, reply }) : null;
  let played: Conversation = { messages: [], answer: null };
  try {
    played = await converse(task, { prompt, callTool, respond }, ask);
    const last = played.answer === null ? played.messages.at(-1) : undefined;
    const messages = played.messages.map((message) =>
      message === last ? { ...message, cut_off: true as const } : message,
    );
    return { ...played, reward: Number(await answer({ op: "reward", example, state, messages })) };
  } catch (error) {
    if (error instanceof JobCrash) return { ...played, reward: null, error: error.message };
    throw error;
  }
}

/** As in every eval, a model that was cut off is wrong. So is one that made the task's own code fail. */
export function environmentEvaluator(files: Files, seed: number): Evaluator {
  return (task, items, { ask, onScored, open }) => {
    if (!open) throw new Error(`${task.name} can be scored only where there is a sandbox.`);
    return open({ task, files, seed }, (environment) =>
      Promise.all(
        items.map(async (item) => {
          const { reward, ...played } = await playRollout(
            task,
            environment,
            item as typeof item & { index: number },
            ask,
          );
          onScored?.();
          return { item, ...played, score: played.answer === null ? 0 : clamp(reward ?? 0, 0, 1) };
        }),
      ),
    );
  };
}
