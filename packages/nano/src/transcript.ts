import type { Message, ToolSchema } from "@trainwright/core";

export interface Transcript {
  tools: ToolSchema[];
  messages: Message[];
}
