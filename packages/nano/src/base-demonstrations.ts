/** What the two base models are pre-trained on: correct lookups, by demonstrators who mostly give up early. */
import { callMessage, type Message, Random, toolSchemas } from "@trainwright/core";
import { drawQuestion, multiHop, RELATIONS } from "@trainwright/tasks";
import type { Transcript } from "./transcript.ts";

// A habit, not noise: noise vanishes under greedy decoding, and would leave nothing real to teach.
// Each figure is the chance of answering too soon after looking up the relation in that place of RELATIONS.
export const GIVE_UP_CHANCES = {
  "nano-large": [0.35, 0.4, 0.65, 0.7, 0.7, 0.75],
  "nano-small": [0.4, 0.7, 0.75, 0.8, 0.8, 0.85],
};

export function baseDemonstration(model: keyof typeof GIVE_UP_CHANCES, index: number): Transcript {
  const [task] = multiHop.tasks;
  const random = new Random(model, index);
  const { solution } = drawQuestion(random, random.pick([1, 2, 2, 3, 3, 3]));
  const messages: Message[] = [
    { role: "system", content: task.systemPrompt },
    { role: "user", content: solution.prompt },
  ];
  let answer = "";
  for (const call of solution.calls) {
    messages.push(callMessage(call.name, call.arguments), { role: "tool", tool_call_id: "call", content: call.result });
    answer = call.result;
    if (random.chance(GIVE_UP_CHANCES[model][RELATIONS.indexOf(call.arguments.relation ?? "")] ?? 0)) break;
  }
  return { tools: toolSchemas(task.tools), messages: [...messages, { role: "assistant", content: answer }] };
}
