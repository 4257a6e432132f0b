/** Plays an untrained model's part against a job's code, to find what would crash it in training. */
import { type AssistantMessage, callMessage, type EnvironmentCall, JobCrash, type Message } from "@trainwright/core";
import type { Task } from "@trainwright/tasks";

export type Ask = (calls: EnvironmentCall[]) => Promise<unknown[]>;

const say = (content: string): AssistantMessage => ({ role: "assistant", content });

function rawCall(name: string, text: string): AssistantMessage {
  return { ...say(""), tool_calls: [{ id: "call", type: "function", function: { name, arguments: text } }] };
}

/** It says the same until the conversation ends, so that respond() and reward() both see how that goes. */
async function rehearseTalk(task: Task, example: number, opening: Message[], ask: Ask): Promise<void> {
  for (const reply of ["", "I do not know."]) {
    const messages = [...opening];
    let state = "{}";
    for (let turn = 0; turn < task.limits.maxTurns && messages.at(-1)?.role === "user"; turn++) {
      const [result] = (await ask([{ op: "respond", example, state, reply }])) as [
        { outputs: [string | null]; state: string },
      ];
      const [content] = result.outputs;
      messages.push(say(reply), ...(content === null ? [] : [{ role: "user" as const, content }]));
      state = result.state;
    }
    await ask([{ op: "reward", example, state, messages }]);
  }
}

export async function rehearse(task: Task, example: number, opening: Message[], ask: Ask): Promise<void> {
  const score = (...endings: Message[][]) =>
    ask(endings.map((ending) => ({ op: "reward", example, messages: [...opening, ...ending] })));
  async function resultOf({ tool_calls = [] }: AssistantMessage) {
    const calls = tool_calls.map((call) => call.function);
    const [result] = (await ask([{ op: "tools", example, state: "{}", calls }])) as { outputs: string[] }[];
    return { role: "tool", tool_call_id: "call", content: result?.outputs[0] ?? "" } as const;
  }
  const scoreAs = (kind: string, ...endings: Message[][]) =>
    score(...endings).catch((error: unknown) => {
      throw error instanceof JobCrash ? new JobCrash(`${error.message} (on ${kind})`) : error;
    });

  const devCalls = task.devExamples().flatMap(({ calls }) => calls);
  await score([say("")]);
  if ((await ask([{ op: "talks", example }]))[0]) await rehearseTalk(task, example, opening, ask);
  await scoreAs("a reply that was cut off", [{ ...say("Well, I think that"), cut_off: true }]);
  for (const { name } of task.tools) {
    const call = devCalls.find((each) => each.name === name);
    if (!call) continue;
    const turn = callMessage(name, call.arguments);
    const result = await resultOf(turn);
    await score([turn, result, say(result.content)]);
    await scoreAs(
      "a rollout that was cut off at a call",
      [{ ...turn, cut_off: true }],
      [turn, { ...result, cut_off: true }],
    );
  }

  const [first] = devCalls;
  if (!first) return;
  const malformed = {
    "whose arguments are not JSON": rawCall(first.name, `{"name": "${first.name}", "arguments": {"`),
    "with a wrong argument": rawCall(first.name, '{"no such argument": 0}'),
    "with no name": rawCall("", "..."),
  };
  for (const [fault, turn] of Object.entries(malformed)) {
    await scoreAs(`a rollout with a call ${fault}`, [turn, await resultOf(turn), say("I do not know.")]);
  }
}
