/** What the two base models are pre-trained on: correct calls, by demonstrators who mostly give up early. */
import { callMessage, type Message, Random, toolSchemas } from "@trainwright/core";
import { FAMILIES, generatedTask, NANO_WORDS, solved } from "@trainwright/tasks";
import type { Transcript } from "./transcript.ts";

// A habit, not noise: noise vanishes under greedy decoding, and would leave nothing real to teach.
// Each figure is the chance of answering too soon, for one of a family's six kinds of question.
const GIVE_UP_CHANCES = {
  "nano-large": [0.35, 0.4, 0.65, 0.7, 0.7, 0.75],
  "nano-small": [0.4, 0.7, 0.75, 0.8, 0.8, 0.85],
};

const NANO_TASKS = FAMILIES.flatMap((family) =>
  family.tasks
    .filter(({ size }) => size === "nano")
    .map((definition) => ({ definition, tools: toolSchemas(generatedTask(family.name, definition).tools) })),
);

/** The place, among its family's six, of the last such word in a text. */
function kindIn(text: string): number | undefined {
  const places = (text.match(/\w+/g) ?? []).flatMap((word) => NANO_WORDS.kinds.map((kinds) => kinds.indexOf(word)));
  return places.findLast((place) => place >= 0);
}

export function baseDemonstration(model: keyof typeof GIVE_UP_CHANCES, index: number): Transcript {
  const random = new Random(model, index);
  const { definition, tools } = random.pick(NANO_TASKS);
  const solution = solved(definition, definition.draw(random));
  const messages: Message[] = [
    { role: "system", content: definition.systemPrompt },
    { role: "user", content: solution.prompt },
  ];
  let answer = "";
  for (const call of solution.calls) {
    messages.push(callMessage(call.name, call.arguments), { role: "tool", tool_call_id: "call", content: call.result });
    answer = call === solution.calls.at(-1) ? solution.answer : call.result;
    const kind = kindIn(JSON.stringify(call.arguments)) ?? kindIn(solution.prompt) ?? 0;
    if (random.chance(GIVE_UP_CHANCES[model][kind] ?? 0)) break;
  }
  return { tools, messages: [...messages, { role: "assistant", content: answer }] };
}
