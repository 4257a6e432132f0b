import { AssistantMessage, checkToolCall, type Message, toolSchemas } from "@trainwright/core";
import { z } from "zod";
import type { ToolArguments } from "../family.ts";
import type { Task } from "../task.ts";

/** Posts to a model's OpenAI-compatible chat endpoint. If that refuses, it throws an error with the refusal's `code`. */
export type ChatEndpoint = (body: object) => Promise<unknown>;

const Choice = z.object({
  message: AssistantMessage.extend({ content: z.string().nullable() }),
  finish_reason: z.string(),
  token_ids: z.array(z.int()).default([]),
});
const Completion = z.object({ choices: z.tuple([Choice]), prompt_token_ids: z.array(z.int()).default([]) });

/** The model's next turn, or null if it could not take one. */
export type Ask = (messages: Message[]) => Promise<(AssistantMessage & { isCutOff?: true }) | null>;

export interface Conversation {
  messages: Message[];
  /** Null if the model ran out of tokens, context or turns. */
  answer: string | null;
}

export const greedyModel = (task: Task, endpoint: ChatEndpoint): Ask =>
  sampledModel(task, endpoint, { temperature: 0 });

export function sampledModel(
  task: Task,
  endpoint: ChatEndpoint,
  sampling: { temperature: number; seed?: number },
): Ask {
  const settings = {
    tools: task.tools.length > 0 ? toolSchemas(task.tools) : undefined,
    ...sampling,
    max_tokens: task.limits.maxTokens,
    chat_template_kwargs: { enable_thinking: task.thinking },
    return_token_ids: true,
  };
  // Templates rewrite earlier turns, and text does not always encode back to the ids that were sampled. So each turn
  // goes on from the ids of the last, as it does in training.
  const idsThrough = new WeakMap<Message, number[]>();
  return async (messages) => {
    try {
      const lastReply = messages.findLast(({ role }) => role === "assistant");
      const prior_token_ids = lastReply && idsThrough.get(lastReply);
      const { choices, prompt_token_ids } = Completion.parse(
        await endpoint({ ...settings, messages, prior_token_ids }),
      );
      const [choice] = choices;
      const message = { ...choice.message, content: choice.message.content ?? "" };
      idsThrough.set(message, [...prompt_token_ids, ...choice.token_ids]);
      return choice.finish_reason === "length" ? { ...message, isCutOff: true } : message;
    } catch (error) {
      // A model that fills its context, or whose weights overflow, has failed the item. All else is our failure.
      const code = error instanceof Error && "code" in error ? error.code : null;
      if (code === "context_length_exceeded" || code === "diverged") return null;
      throw error;
    }
  };
}

interface Question {
  prompt: string;
  callTool(name: string, args: ToolArguments): string | Promise<string>;
  /** The user's next turn, or null if this reply ends the conversation. */
  respond?(reply: string): Promise<string | null>;
}

export async function converse(task: Task, item: Question, ask: Ask): Promise<Conversation> {
  const messages: Message[] = [
    { role: "system", content: task.systemPrompt },
    { role: "user", content: item.prompt },
  ];
  for (let turn = 0; turn < task.limits.maxTurns; turn++) {
    const reply = await ask(messages);
    if (reply) messages.push(reply);
    if (!reply || reply.isCutOff) break;
    if (!reply.tool_calls?.length) {
      const content = (await item.respond?.(reply.content)) ?? null;
      if (content === null) return { messages, answer: reply.content };
      messages.push({ role: "user", content });
    }
    for (const call of reply.tool_calls ?? []) {
      const checked = checkToolCall(task.tools, call.function);
      const content = "error" in checked ? checked.error : await item.callTool(checked.tool.name, checked.arguments);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  return { messages, answer: null };
}
