import { AssistantMessage, checkToolCall, type Message, sum, toolSchemas } from "@trainwright/core";
import OpenAI from "openai";
import type { Item, Task } from "./task.ts";

const REQUEST_TIMEOUT_MS = 600_000;

export interface ChatEndpoint {
  baseUrl: string;
  apiKey: string;
  model: string;
}

/** The share of hidden items answered correctly, greedily. Answers never leave this process. */
export async function scoreHidden(task: Task, endpoint: ChatEndpoint, signal?: AbortSignal): Promise<number> {
  const client = new OpenAI({ baseURL: endpoint.baseUrl, apiKey: endpoint.apiKey, timeout: REQUEST_TIMEOUT_MS });
  const settings = {
    model: endpoint.model,
    tools: toolSchemas(task.tools),
    temperature: 0,
    max_tokens: task.limits.maxTokens,
    chat_template_kwargs: { enable_thinking: task.thinking },
  };

  async function ask(messages: Message[]): Promise<AssistantMessage | null> {
    try {
      // A signal of its own, or every request would leave a listener on the caller's.
      const options = { signal: signal && AbortSignal.any([signal]) };
      const [choice] = (await client.chat.completions.create({ ...settings, messages }, options)).choices;
      if (!choice) throw new Error(`${endpoint.baseUrl} answered with no choices`);
      if (choice.finish_reason === "length") return null;
      return AssistantMessage.parse({ ...choice.message, content: choice.message.content ?? "" });
    } catch (error) {
      // A model that fills its context, or whose weights overflow, has failed the item. All else is our failure.
      const code = error instanceof OpenAI.APIError ? error.code : null;
      if (code === "context_length_exceeded" || code === "diverged") return null;
      throw error;
    }
  }

  const scores = await Promise.all(task.hiddenItems().map((item) => scoreItem(task, item, ask)));
  return sum(scores) / scores.length;
}

export async function scoreItem(
  task: Task,
  item: Item,
  ask: (messages: Message[]) => Promise<AssistantMessage | null>,
): Promise<number> {
  const messages: Message[] = [
    { role: "system", content: task.systemPrompt },
    { role: "user", content: item.prompt },
  ];
  for (let turn = 0; turn < task.limits.maxTurns; turn++) {
    const reply = await ask(messages);
    if (!reply) return 0;
    if (!reply.tool_calls?.length) return Number(normalize(reply.content) === normalize(item.answer));
    messages.push(reply);
    for (const call of reply.tool_calls) {
      const checked = checkToolCall(task.tools, call.function);
      const content = "error" in checked ? checked.error : item.callTool(checked.tool.name, checked.arguments);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  return 0;
}

function normalize(answer: string): string {
  return answer.trim().replace(/\.$/, "").toLowerCase();
}
