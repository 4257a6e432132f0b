/** What a model behind a chat API is charged. */
import { learnsPlaybook } from "../playbook/rules.ts";
import { writerOf } from "../playbook/settings.ts";
import { agentOf, PROVIDERS } from "../run/agents.ts";
import { ApiModel } from "../run/api-model.ts";
import type { RunConfig } from "../run/config.ts";
import { formatCost, type TokenPrices, turnCostUsd, type Usage } from "./prices.ts";

/** The most that the launch check's call can use. Providers add some hundreds of tokens of their own for tools. */
export const TRIAL_CALL: Usage = { inputTokens: 1000, outputTokens: 2048 };

/** Fields of `agent.extraBody` that choose another price list. */
const TIER_FIELDS = ["service_tier", "speed"];

/** What a provider charges for a call with more input than this, and if `hoursUtc` is given, only then. */
export interface ListRate extends TokenPrices {
  aboveInputTokens: number;
  /** As HH:MM:SS. */
  hoursUtc?: { from: string; to: string };
}

/** By `listKeyOf`. Of a model's rates, the last that applies to a call holds. */
export type ListPrices = Record<string, { source: string; rates: ListRate[] }>;

type PricedModel = ApiModel & TokenPrices & { extraBody?: object };

export const listKeyOf = ({ model, baseUrl }: ApiModel): string => (baseUrl ? `${model} at ${baseUrl}` : model);

export function listingOf(model: PricedModel, listPrices: ListPrices): ListPrices[string] | undefined {
  return TIER_FIELDS.some((field) => field in (model.extraBody ?? {})) ? undefined : listPrices[listKeyOf(model)];
}

/** The agent and the baseline, where they are called through a chat API. Judges belong to tasks. */
export function apiModelsOf(config: RunConfig): ApiModel[] {
  const { agent, steps, tune } = config;
  const writer = learnsPlaybook(config) && writerOf(config);
  const compared = ApiModel.safeParse(tune.compare).data;
  return [steps > 0 && agentOf(agent.model).provider ? agent : [], compared ?? [], writer || []].flat();
}

interface Call {
  inputTokens: number;
  at: Date;
}

function appliesTo({ aboveInputTokens, hoursUtc }: ListRate, { inputTokens, at }: Call): boolean {
  if (aboveInputTokens > 0 && inputTokens <= aboveInputTokens) return false;
  if (!hoursUtc) return true;
  const [{ from, to }, time] = [hoursUtc, at.toISOString().slice(11, 19)];
  return from <= to ? from <= time && time < to : from <= time || time < to;
}

function rateFor(rates: ListRate[], call?: Call): ListRate | undefined {
  if (call) return rates.findLast((rate) => appliesTo(rate, call));
  return rates
    .filter(({ aboveInputTokens }) => aboveInputTokens === 0)
    .sort((a, b) => Number(b.inputPriceUsdPerMillion) - Number(a.inputPriceUsdPerMillion))[0];
}

/**
 * The user's own prices, and the list's for the rest. A cache's price is a share of the input price, so it follows the
 * user's. With no `call`, they are those of a short prompt at the dearest hour.
 */
export function pricesOf(model: PricedModel, listPrices: ListPrices = {}, call?: Call): TokenPrices {
  const { provider } = agentOf(model.model);
  if (!provider) return model;
  const rate = rateFor(listingOf(model, listPrices)?.rates ?? [], call);
  const input = model.inputPriceUsdPerMillion ?? rate?.inputPriceUsdPerMillion;
  const shareOf = (price?: number) =>
    price !== undefined && rate?.inputPriceUsdPerMillion ? price / rate.inputPriceUsdPerMillion : 1;
  const { read, write } = rate
    ? { read: shareOf(rate.cachedPriceUsdPerMillion), write: shareOf(rate.cacheWritePriceUsdPerMillion) }
    : PROVIDERS[provider].unlistedCacheShares;
  return {
    inputPriceUsdPerMillion: input,
    cachedPriceUsdPerMillion: model.cachedPriceUsdPerMillion ?? (input && read * input),
    cacheWritePriceUsdPerMillion: model.cacheWritePriceUsdPerMillion ?? (input && write * input),
    outputPriceUsdPerMillion: model.outputPriceUsdPerMillion ?? rate?.outputPriceUsdPerMillion,
  };
}

/** Null unless the launch check has a call to pay for. */
export function trialCallNotice({ agent, steps }: RunConfig): string | null {
  if (steps === 0 || !agentOf(agent.model).provider) return null;
  const costUsd = turnCostUsd(agent, TRIAL_CALL);
  const tokens = `${TRIAL_CALL.inputTokens} input and ${TRIAL_CALL.outputTokens} output tokens`;
  const cost = costUsd === null ? tokens : `${formatCost(Math.ceil(costUsd * 100) / 100)}, for ${tokens}`;
  return `The check plays one real call with a tool. It costs at most ${cost}.`;
}
