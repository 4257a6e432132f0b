/** Episodes as a writer reads them: what the agent wrote and was told, cut to fit. */
import type { EpisodeEvent } from "@trainwright/core";

/** With less than this, a message says nothing, and it is better to lose the middle of its episode. */
const LEAST_MESSAGE_BYTES = 200;
const MARK_BYTES = 40;

export const bytesIn = (text: string): number => Buffer.byteLength(text);

/** Keeps both ends, as a result's summary comes first or last. */
function cutTo(text: string, bytes: number): string {
  if (bytesIn(text) <= bytes) return text;
  const [whole, kept] = [Buffer.from(text), Math.max(0, Math.floor((bytes - MARK_BYTES) / 2))];
  return `${whole.subarray(0, kept)}\n[${whole.length - 2 * kept} bytes cut]\n${whole.subarray(whole.length - kept)}`;
}

/** Code is easier to read, and shorter, outside its JSON. */
function argumentsText(json: string): string {
  try {
    const values = Object.entries(JSON.parse(json));
    return values
      .map(([name, value]) => `\n${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
      .join("");
  } catch {
    return ` ${json}`;
  }
}

export function messagesIn(events: readonly EpisodeEvent[]): string[] {
  return events.flatMap((event) => {
    if (event.kind === "ended") return [];
    if (event.kind !== "assistant") return `[The agent is told]\n${event.content}`;
    const { content, tool_calls: calls = [] } = event.message;
    return [
      ...(content ? [`[The agent says]\n${content}`] : []),
      ...calls.map(({ function: call }) => `[The agent calls ${call.name}]${argumentsText(call.arguments)}`),
    ];
  });
}

/** The longest messages are cut first, all to the same length. */
export function fitted(messages: string[], bytes: number): string {
  const under = (most: number) => messages.map((message) => cutTo(message, most)).join("\n");
  let [low, high] = [LEAST_MESSAGE_BYTES, Math.floor(bytes)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    [low, high] = bytesIn(under(middle)) <= bytes ? [middle, high] : [low, middle - 1];
  }
  return cutTo(under(low), bytes);
}
