/** One turn through a chat API. */
import {
  type AssistantEvent,
  type AssistantMessage,
  type EpisodeEvent,
  Fault,
  type ToolSchema,
  type Usage,
} from "@trainwright/core";
import { Dialect } from "./dialect.ts";
import { type ApiAccess, type Credentials, endpointOf } from "./endpoint.ts";
import { Refusal } from "./refusals.ts";
import { Reply } from "./reply.ts";
import { ApiRequest, type Ask } from "./request.ts";

/** With less room than this, no turn could write a job. */
const LEAST_TURN_TOKENS = 512;

export interface ApiAgentSetup extends ApiAccess {
  /** How long the API may stay silent. */
  stallMs: number;
  signal: AbortSignal;
  /** Called for each piece that arrives. The function that it gets gives the turn so far. */
  onProgress(draft: () => AssistantMessage): Promise<void>;
  /** Called once for every call that may have cost money. Null if a whole reply did not say how many tokens it used. */
  bill(usage: Usage | null | "broken"): Promise<void>;
}

export type ApiAgent = (
  events: readonly EpisodeEvent[],
  tools: ToolSchema[],
) => Promise<AssistantEvent | "token_limit" | "content_filter">;

/** For as long as a worker lives. */
const DIALECTS = new WeakMap<Credentials, Map<string, Dialect>>();

function dialectOf(access: ApiAccess): Dialect {
  const { provider, model, credentials } = access;
  const { baseUrl } = endpointOf(access);
  const known = DIALECTS.get(credentials) ?? new Map<string, Dialect>();
  const dialect = known.get(`${baseUrl} ${model}`) ?? new Dialect(provider, baseUrl);
  DIALECTS.set(credentials, known.set(`${baseUrl} ${model}`, dialect));
  return dialect;
}

export function apiAgent(setup: ApiAgentSetup): ApiAgent {
  const dialect = dialectOf(setup);
  const { maxTurnTokens, maxContextTokens } = setup.config.episode;
  let maxTokens = maxTurnTokens;

  return async (events, tools) => {
    const lastTurn = events.findLast((event) => event.kind === "assistant");
    if (Number(lastTurn?.contextTokens) >= maxContextTokens) return "token_limit";
    await dialect.identify(setup.signal);
    for (;;) {
      const outcome = await takeTurn(setup, dialect, { events, tools, maxTokens });
      if (outcome === "again") continue;
      if (!(outcome instanceof Refusal)) return outcome;
      if (outcome.isOfOutputLimit && maxTokens >= 2 * LEAST_TURN_TOKENS) maxTokens = Math.floor(maxTokens / 2);
      else if (outcome.isOverflow) return "token_limit";
      else if (outcome.isFiltered) return "content_filter";
      else throw outcome.toError(setup, !lastTurn);
    }
  };
}

/** "again" if the dialect has learned from this try. */
async function takeTurn(
  setup: ApiAgentSetup,
  dialect: Dialect,
  ask: Omit<Ask, "signal">,
): Promise<AssistantEvent | Refusal | "again"> {
  const [reply, over] = [new Reply(), new AbortController()];
  const request = new ApiRequest(setup, dialect, () => over.signal.aborted || timer.refresh());
  const timer = setTimeout(() => over.abort(), setup.stallMs);
  let isBilled = false;
  try {
    const stream = await request.open({ ...ask, signal: AbortSignal.any([setup.signal, over.signal]) });
    isBilled = true;
    for await (const piece of stream) {
      if (piece.type === "raw" && dialect.learnFromChunk(piece.rawValue)) {
        isBilled = false;
        return "again";
      }
      timer.refresh();
      reply.take(piece);
      if (reply.finish) break;
      await setup.onProgress(() => reply.toEvent().message);
    }
    if (!reply.finish) throw new Error("the reply stopped before its end");
  } catch (error) {
    setup.signal.throwIfAborted();
    if (over.signal.aborted)
      throw new Fault("provider", `${endpointOf(setup).baseUrl} sent nothing for ${setup.stallMs / 1000} s.`);
    const refusal = new Refusal(error, request.url);
    if (!refusal.isCutOff) return refusal.isOfRequest && dialect.learn(refusal.words, request) ? "again" : refusal;
    isBilled = true;
    return { ...reply.toEvent(), cutOff: true };
  } finally {
    clearTimeout(timer);
    over.abort();
    if (isBilled) await setup.bill(reply.usage ?? (reply.finish ? null : "broken"));
  }
  const { usage } = reply;
  return {
    ...reply.toEvent(),
    ...(usage && { contextTokens: usage.inputTokens + usage.outputTokens, writtenTokens: usage.outputTokens }),
    apiTurn: request.complete(reply.toReplay()),
    raw: { given: request.given(), written: reply.written() },
  };
}
