import type { Message } from "@trainwright/core";

export function textOf(message: Message): string {
  if (message.role !== "assistant") return message.role === "tool" ? `→ ${message.content}` : message.content;
  const calls = (message.tool_calls ?? []).map((call) => `${call.function.name} ${call.function.arguments}`);
  return [message.content, ...calls].filter(Boolean).join("\n");
}
