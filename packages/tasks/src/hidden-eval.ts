import {
  AssistantMessage,
  type Confusion,
  checkToolCall,
  isCorrect,
  type Message,
  normalize,
  type Score,
  toolSchemas,
} from "@trainwright/core";
import OpenAI from "openai";
import type { Item } from "./family.ts";
import type { Task } from "./task.ts";

/** Every item is asked at once, so on a CPU the last reply can be a long time coming. */
const REQUEST_TIMEOUT_MS = 3_600_000;

export interface ChatEndpoint {
  baseUrl: string;
  apiKey: string;
  model: string;
}

/** The model's next turn, or null if it could not take one. */
export type Ask = (messages: Message[]) => Promise<(AssistantMessage & { isCutOff?: true }) | null>;

export interface Conversation {
  messages: Message[];
  /** Null if the model ran out of tokens, context or turns. */
  answer: string | null;
}

export function greedyModel(task: Task, endpoint: ChatEndpoint, signal?: AbortSignal): Ask {
  const client = new OpenAI({ baseURL: endpoint.baseUrl, apiKey: endpoint.apiKey, timeout: REQUEST_TIMEOUT_MS });
  const settings = {
    model: endpoint.model,
    tools: task.tools.length > 0 ? toolSchemas(task.tools) : undefined,
    temperature: 0,
    max_tokens: task.limits.maxTokens,
    chat_template_kwargs: { enable_thinking: task.thinking },
  };
  return async (messages) => {
    try {
      // A signal of its own, or every request would leave a listener on the caller's.
      const options = { signal: signal && AbortSignal.any([signal]) };
      const [choice] = (await client.chat.completions.create({ ...settings, messages }, options)).choices;
      if (!choice) throw new Error(`${endpoint.baseUrl} answered with no choices`);
      const message = AssistantMessage.parse({ ...choice.message, content: choice.message.content ?? "" });
      return choice.finish_reason === "length" ? { ...message, isCutOff: true } : message;
    } catch (error) {
      // A model that fills its context, or whose weights overflow, has failed the item. All else is our failure.
      const code = error instanceof OpenAI.APIError ? error.code : null;
      if (code === "context_length_exceeded" || code === "diverged") return null;
      throw error;
    }
  };
}

export async function converse(task: Task, item: Omit<Item, "answer">, ask: Ask): Promise<Conversation> {
  const messages: Message[] = [
    { role: "system", content: task.systemPrompt },
    { role: "user", content: item.prompt },
  ];
  for (let turn = 0; turn < task.limits.maxTurns; turn++) {
    const reply = await ask(messages);
    if (reply) messages.push(reply);
    if (!reply || reply.isCutOff) break;
    if (!reply.tool_calls?.length) return { messages, answer: reply.content };
    for (const call of reply.tool_calls) {
      const checked = checkToolCall(task.tools, call.function);
      const content = "error" in checked ? checked.error : item.callTool(checked.tool.name, checked.arguments);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  return { messages, answer: null };
}

/** The share of hidden items answered correctly. Answers never leave this process. */
export async function scoreHidden(task: Task, ask: Ask): Promise<Score & { confusion: Confusion | null }> {
  const results = await Promise.all(
    task.hiddenItems().map(async (item) => ({ right: item.answer, given: (await converse(task, item, ask)).answer })),
  );
  const share = (matches: typeof results) => matches.length / results.length;
  const labels = task.labelled?.labels;
  return {
    score: share(results.filter(({ right, given }) => given !== null && isCorrect(task.scorer, given, right))),
    cutOffShare: share(results.filter(({ given }) => given === null)),
    confusion: labels ? confusionOf(labels, results) : null,
  };
}

function confusionOf(labels: string[], results: { right: string; given: string | null }[]): Confusion {
  const labelOf = (text: string | null) =>
    labels.find((label) => text !== null && normalize(label) === normalize(text));
  const pairs = results.map(({ right, given }) => [labelOf(right), labelOf(given)]);
  const count = (right: string, given?: string) => pairs.filter(([a, b]) => a === right && b === given).length;
  return { labels, counts: labels.map((right) => [...labels.map((given) => count(right, given)), count(right)]) };
}
