/** A model as an OpenAI-compatible endpoint on loopback, for an outside harness to drive. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Message, ToolSchema } from "@trainwright/core";
import type { Ask, Conversation } from "./conversation.ts";

export interface Endpoint {
  url: string;
  key: string;
  /** Aborts when the model fails, which a harness would only retry. */
  signal: AbortSignal;
}

/** The last request for each `model`, with its reply. A harness gives each item a name of its own there. */
export type Heard = Map<string, Conversation & { tools: ToolSchema[] }>;

interface Request {
  model: string;
  messages: Message[];
  tools?: ToolSchema[];
  stream?: boolean;
}

const NO_ROOM = { error: { code: "context_length_exceeded", message: "The maximum context length is exceeded." } };
const USAGE = { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 };

function bodyOf({ model, stream }: Request, { isCutOff, ...message }: NonNullable<Awaited<ReturnType<Ask>>>): string {
  const head = { id: randomUUID(), created: 0, model, usage: USAGE };
  const choice = { index: 0, finish_reason: isCutOff ? "length" : message.tool_calls?.length ? "tool_calls" : "stop" };
  if (!stream) return JSON.stringify({ ...head, object: "chat.completion", choices: [{ ...choice, message }] });
  const delta = { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ index, ...call })) };
  const chunk = { ...head, object: "chat.completion.chunk", choices: [{ ...choice, delta }] };
  return `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`;
}

export async function withEndpoint<T>(ask: Ask, work: (endpoint: Endpoint, heard: Heard) => Promise<T>): Promise<T> {
  const [key, failure, heard]: [string, AbortController, Heard] = [randomUUID(), new AbortController(), new Map()];
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== `Bearer ${key}` || request.method !== "POST")
      return void response.writeHead(404).end();
    try {
      const asked = (await json(request)) as Request;
      const messages = asked.messages.map((message) => ({ ...message, content: message.content ?? "" }));
      const reply = await ask(messages);
      const answer = reply && !reply.isCutOff && !reply.tool_calls?.length ? reply.content : null;
      heard.set(asked.model, { messages: reply ? [...messages, reply] : messages, answer, tools: asked.tools ?? [] });
      const type = reply && asked.stream ? "text/event-stream" : "application/json";
      response
        .writeHead(reply ? 200 : 400, { "content-type": type })
        .end(reply ? bodyOf(asked, reply) : JSON.stringify(NO_ROOM));
    } catch (error) {
      failure.abort(error);
      response.destroy();
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
    return await work({ url, key, signal: failure.signal }, heard);
  } finally {
    server.close().closeAllConnections();
    // biome-ignore lint/correctness/noUnsafeFinally: The model's failure is the cause of whatever the harness then said.
    if (failure.signal.aborted) throw failure.signal.reason;
  }
}
