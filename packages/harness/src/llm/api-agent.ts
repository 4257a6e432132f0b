/** An agent behind a chat API. */
import {
  type AssistantMessage,
  InputError,
  messageOf,
  PROVIDERS,
  type Provider,
  type RunConfig,
} from "@trainwright/core";
import type { Agent } from "../episode.ts";
import { anthropicChat } from "./anthropic.ts";
import { openaiChat } from "./openai.ts";
import { type ChatApi, MAX_TURN_CHARS, Reply } from "./reply.ts";

const APIS: Record<Provider, ChatApi> = { openai: openaiChat, anthropic: anthropicChat };
const CONTEXT_OVERFLOW = /context.(length|size|window|limit)|prompt is too long|maximum model length/i;

/** A provider's settings from the environment. */
export interface Credentials {
  apiKey?: string;
  baseUrl?: string;
}

export interface ApiAgentSetup {
  provider: Provider;
  model: string;
  config: Pick<RunConfig, "agent" | "episode">;
  credentials: Credentials;
  /** How long the API may stay silent. */
  stallMs: number;
  signal: AbortSignal;
  /** Called for each piece that arrives. The function that it gets gives the turn so far. */
  onProgress(draft: () => AssistantMessage): Promise<void>;
  /** Called once for every call that may have cost money. Null if the API did not say how many tokens it used. */
  bill(usage: Reply["usage"]): Promise<void>;
}

/** A key goes only to the endpoint that it was set for, whatever URL a run names. */
function endpointOf({ provider, config, credentials }: ApiAgentSetup) {
  const trimmed = (url: string) => url.replace(/\/+$/, "");
  const home = trimmed(credentials.baseUrl ?? PROVIDERS[provider].defaultUrl);
  const baseUrl = trimmed(config.agent.baseUrl ?? home);
  return { baseUrl, key: baseUrl === home ? credentials.apiKey : undefined, isHome: baseUrl === home };
}

export function apiAgent(setup: ApiAgentSetup): Agent {
  const { provider, model, config, stallMs } = setup;
  const { baseUrl, key } = endpointOf(setup);
  let contextTokens = 0;

  return async (events, tools) => {
    if (contextTokens >= config.episode.maxContextTokens) return "token_limit";
    const [reply, stalled] = [new Reply(events.length), new AbortController()];
    const timer = setTimeout(() => stalled.abort(), stallMs);
    const signal = AbortSignal.any([setup.signal, stalled.signal]);
    const sampling = { temperature: config.agent.temperature, maxTokens: config.episode.maxTurnTokens };
    let hasBegun = false;
    try {
      const request = { baseUrl, apiKey: key ?? "none", model, ...sampling, events, tools, signal };
      for await (const _ of APIS[provider](request, reply)) {
        hasBegun = true;
        timer.refresh();
        if (reply.chars >= MAX_TURN_CHARS) {
          reply.finish = "cut_off";
          break;
        }
        await setup.onProgress(() => reply.toEvent().message);
      }
      if (!reply.finish) throw new Error("the reply stopped before its end");
    } catch (error) {
      setup.signal.throwIfAborted();
      if (stalled.signal.aborted) throw new Error(`${baseUrl} sent nothing for ${stallMs / 1000} s.`);
      if (statusOf(error) !== 429 && CONTEXT_OVERFLOW.test(messageOf(error))) return "token_limit";
      throw failure(setup, error);
    } finally {
      clearTimeout(timer);
      if (hasBegun) await setup.bill(reply.usage);
    }
    contextTokens = reply.usage ? reply.usage.inputTokens + reply.usage.outputTokens : 0;
    return reply.toEvent();
  };
}

const statusOf = (error: unknown) => (error instanceof Error && "status" in error ? Number(error.status) : Number.NaN);

/** An InputError pauses the run at once. Any other is retried. */
function failure(setup: ApiAgentSetup, error: unknown): Error {
  const { baseUrl, key, isHome } = endpointOf(setup);
  const { keySetting, urlSetting } = PROVIDERS[setup.provider];
  const said = key ? messageOf(error).replaceAll(key, "[key]") : messageOf(error);
  const status = statusOf(error);
  if (status === 401 || status === 403) {
    const settings = isHome ? keySetting : `${urlSetting} to ${baseUrl}, and ${keySetting}`;
    return new InputError(`${baseUrl} answered ${status}. Set ${settings}, start Trainwright again, and resume.`);
  }
  if (status === 404) return new InputError(`${baseUrl} answered ${said}. Check agent.model and agent.baseUrl.`);
  const needsAPerson = [400, 402, 422].includes(status) || /exceeded your current quota/i.test(said);
  return needsAPerson
    ? new InputError(`${baseUrl} refused the request: ${said}`)
    : new Error(`${baseUrl} failed: ${said}`);
}
