/**
 * The runtime's HTTP service with no tensors behind it, for tests of what happens around training. It starts at once,
 * so each test has its own. integration/runtime-contract.test.ts holds it to the real one.
 */
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo, ListenOptions } from "node:net";
import { buffer } from "node:stream/consumers";
import type { LengthsRequest } from "@trainwright/core";
import { complete } from "./chat.ts";
import { Job } from "./job.ts";
import { contextTokensOf, factsOf, REVISION, textOf, tokenize, Weights } from "./models.ts";
import { createCheckpoint, exportAdapter, sample, update } from "./policy.ts";
import { Refusal, replyTo } from "./refusal.ts";

interface Request {
  /** The parts of the path that the route's stars stand for. */
  names: [string, string];
  query: URLSearchParams;
  // biome-ignore lint/suspicious/noExplicitAny: A stand-in reads what it needs.
  body: any;
}

function routes(onHealthCheck: () => void): Record<string, (request: Request) => object | Promise<object>> {
  const weights = new Weights();
  let held: { id: string; job: Job } | undefined;
  function jobOf(id: string): Job {
    if (held?.id !== id) throw new Refusal("unknown_job", `This node does not hold job ${id}.`, 404);
    return held.job;
  }
  const poll = async ({ names: [id], query }: Request) => ({
    events: await jobOf(id).eventsAfter(Number(query.get("after")), Number(query.get("wait"))),
  });
  const measure = ({ model, conversations }: LengthsRequest) => ({
    contextTokens: contextTokensOf(model),
    tokens: conversations.map((messages) => tokenize(textOf(messages)).length),
  });
  function lineFor(request: Parameters<typeof complete>[1], index: number): string {
    try {
      return `${JSON.stringify({ index, status: 200, body: complete(weights, request) })}\n`;
    } catch (error) {
      return `${JSON.stringify({ index, ...replyTo(error) })}\n`;
    }
  }
  return {
    "GET /health"() {
      onHealthCheck();
      return { device: "cpu", trainers: ["built-in"], trainerProblem: null };
    },
    "GET /models/*"({ names: [model] }) {
      contextTokensOf(model);
      return { revision: REVISION };
    },
    "GET /model-facts/*": ({ names: [model] }) => factsOf(model),
    "POST /lengths": ({ body }) => measure(body),
    "GET /progress/*": () => ({ done: 0, total: 0 }),
    "POST /weights": ({ body }) => ({ digest: weights.put(body) }),
    "GET /weights/*": ({ names: [digest] }) => weights.get(digest),
    "POST /v1/chat/completions": ({ body }) => complete(weights, body),
    "POST /chat/batch": ({ body }) => Buffer.from(body.map(lineFor).join("")),
    "PUT /jobs/*"({ names: [id], body }) {
      if (held?.id !== id) held = { id, job: new Job(body, weights) };
      return {};
    },
    "GET /jobs/*/events": poll,
    "PUT /jobs/*/replies/*"(request) {
      const [id, number] = request.names;
      jobOf(id).answer(Number(number), request.body);
      return request.query.has("after") ? poll(request) : {};
    },
    "DELETE /jobs/*"({ names: [id] }) {
      if (held?.id === id) held = undefined;
      return {};
    },
    "POST /policy/checkpoints": ({ body }) => createCheckpoint(weights, body),
    "POST /policy/export": ({ body }) => exportAdapter(weights, body),
    "POST /policy/sample": ({ body }) => sample(weights, body),
    "GET /policy/drafts/*": () => ({ message: null }),
    "POST /policy/update": ({ body }) => update(weights, body),
  };
}

export async function startStandIn(
  token: string,
  where: ListenOptions = { port: 0, host: "127.0.0.1" },
  onHealthCheck = () => {},
) {
  const table = Object.entries(routes(onHealthCheck)).map(
    ([route, handle]) => [RegExp(`^${route.replaceAll("*", "([^/]+)")}$`), handle] as const,
  );
  async function answer(request: IncomingMessage): Promise<object> {
    const [bytes, { pathname, searchParams }] = [
      await buffer(request),
      new URL(String(request.url), "http://stand-in"),
    ];
    if (request.headers.authorization !== `Bearer ${token}`)
      throw new Refusal("unauthorized", "The runtime refused this token. Check RUNTIME_TOKEN.", 401);
    const body = request.headers["content-type"] === "application/json" ? JSON.parse(String(bytes)) : bytes;
    for (const [pattern, handle] of table) {
      const names = `${request.method} ${pathname}`.match(pattern)?.slice(1).map(decodeURIComponent);
      if (names) return handle({ names: names as Request["names"], query: searchParams, body });
    }
    throw new Error(`It has no route ${request.method} ${pathname}.`);
  }
  const server = createServer({ keepAliveTimeout: 120_000 }, async (request, response) => {
    const reply = await answer(request).catch((error: unknown) => {
      const { status, body } = replyTo(error);
      response.statusCode = status;
      return body;
    });
    response.end(Buffer.isBuffer(reply) ? reply : JSON.stringify(reply));
  }).listen(where);
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, close: () => server.close().closeAllConnections() };
}
