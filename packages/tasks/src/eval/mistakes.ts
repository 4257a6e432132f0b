/** What a pilot's agent may see of the selection items that it failed. */
import { type Message, Random } from "@trainwright/core";
import type { Item } from "../family.ts";
import type { ScoredItem } from "./evaluator.ts";

const SHOWN = 4;
const WITHHELD = "[the answer]";

/** A tool's result may be the answer, and a wrong reply may hold it among other words. */
function withoutAnswer(messages: Message[], answer: string): Message[] {
  const escaped = answer.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const pattern = RegExp(`(?<![\\p{L}\\p{N}])${escaped}(?![\\p{L}\\p{N}])`, "giu");
  const hide = (text: string) => (escaped ? text.replace(pattern, WITHHELD) : text);
  return messages.map((message): Message => {
    if (message.role === "tool") return { ...message, content: hide(message.content) };
    if (message.role !== "assistant") return message;
    const tool_calls = message.tool_calls?.map((call) => ({
      ...call,
      function: { name: call.function.name, arguments: hide(call.function.arguments) },
    }));
    return { role: "assistant", content: hide(message.content), tool_calls };
  });
}

/** A task with few different questions may ask a hidden one among its selection items too. Those are left out, as are repeats. */
export function mistakesIn(scored: ScoredItem[], hidden: Item[], seed: number): Message[][] {
  const skipped = new Set(hidden.map(({ prompt }) => prompt));
  const failed = scored.filter(
    ({ score, item, messages }) =>
      score < 1 && messages.length > 0 && !skipped.has(item.prompt) && skipped.add(item.prompt),
  );
  return new Random(seed, "mistakes")
    .sample(failed, Math.min(SHOWN, failed.length))
    .map(({ messages, item }) => withoutAnswer(messages, item.answer));
}
