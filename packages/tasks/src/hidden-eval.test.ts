import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type AssistantMessage, callMessage, type Message } from "@trainwright/core";
import { expect, onTestFinished, test } from "vitest";
import { findTask } from "./catalog.ts";
import { scoreHidden, scoreItem } from "./hidden-eval.ts";

const item = { prompt: "Who is Ana's boss?", answer: "Ben", callTool: () => "Ben" };
const task = { ...findTask("multi-hop"), hiddenItems: () => [item, { ...item, answer: "Secret" }] };
const say = (content: string): AssistantMessage => ({ role: "assistant", content });

test.each([
  ["Ben", 1],
  [" ben.\n", 1],
  ["Ana Ben Cleo", 0],
  ["", 0],
])("the answer %j scores %i", async (content, score) => {
  expect(await scoreItem(task, item, async () => say(content))).toBe(score);
});

test("a model that never stops calling tools scores 0", async () => {
  const call = { ...callMessage("lookup", { person: "Ana", relation: "boss" }), content: "Ben" };
  expect(await scoreItem(task, item, async () => call)).toBe(0);
});

test("a bad call gets an error, and the item goes on", async () => {
  const ask = async (messages: Message[]) =>
    messages.at(-1)?.content.includes("relation is missing") ? say("Ben") : callMessage("lookup", { person: "Ana" });
  expect(await scoreItem(task, item, ask)).toBe(1);
});

async function endpointThatAnswers(status: number, body: object) {
  const requests: unknown[] = [];
  const server = createServer(async (request, response) => {
    requests.push(await json(request));
    response.writeHead(status, { "content-type": "application/json", "retry-after-ms": "1" }).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, apiKey: "key", model: "m", requests };
}

test("the eval is greedy, and sends no answer to the node", async () => {
  const endpoint = await endpointThatAnswers(200, { choices: [{ message: say("Ben"), finish_reason: "stop" }] });
  expect(await scoreHidden(task, endpoint)).toBe(0.5);
  expect(endpoint.requests).toMatchObject([{ temperature: 0 }, { temperature: 0 }]);
  expect(JSON.stringify(endpoint.requests)).not.toMatch(/Secret|Ben/);
});

test.each([
  ["is cut off", 200, { choices: [{ message: say("Ben"), finish_reason: "length" }] }],
  ["fills its context", 400, { error: { code: "context_length_exceeded" } }],
  ["has diverged", 400, { error: { code: "diverged" } }],
])("a model that %s fails the item", async (_, status, body) => {
  expect(await scoreHidden(task, await endpointThatAnswers(status, body))).toBe(0);
});

test("a node that fails gives no score at all", async () => {
  await expect(scoreHidden(task, await endpointThatAnswers(500, {}))).rejects.toThrow("500");
});
