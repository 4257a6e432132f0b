/** The agent that plays an episode: a checkpoint on our runtime, or a model behind a chat API. */
import {
  apiAgentOf,
  deriveSeed,
  joinTurns,
  type Provider,
  type RunConfig,
  tokenCostUsd,
  toMessages,
  turnsIn,
} from "@trainwright/core";
import { checkpointDigest, recordCost, runCosts, type StoredRun, saveDraft } from "@trainwright/db";
import type { Agent } from "@trainwright/harness";
import { apiAgent } from "@trainwright/harness/api-agent";
import type { Engine } from "./context.ts";
import { type Holder, policyFor } from "./leased-work.ts";

const DRAFT_EVERY_MS = 200;

export interface Seat {
  engine: Engine;
  holder: Holder;
  run: StoredRun;
  episodeId: string;
  checkpoint: number;
  seed: number;
}

export function agentFor(seat: Seat): Agent {
  const api = apiAgentOf(seat.run.config.agent.model);
  return api ? remoteAgent(seat, api) : policyAgent(seat);
}

function policyAgent({ engine, holder, run, episodeId, checkpoint, seed }: Seat): Agent {
  const { db } = engine;
  const policy = policyFor(engine, run.config, holder);
  let digest: string | undefined;
  return async (events, tools) => {
    digest ??= await checkpointDigest(db, run.id, checkpoint);
    // Decoding and encoding again can move token boundaries, so earlier turns go back as the ids that were sampled.
    const priorTokenIds = joinTurns(turnsIn(events)).tokenIds;
    const newMessages = toMessages(events.slice(events.findLastIndex(({ kind }) => kind === "assistant") + 1));
    const turn = await policy.sample(digest, {
      priorTokenIds,
      newMessages,
      tools,
      seed: deriveSeed(seed, events.length),
    });
    if (!turn) return "token_limit";
    const [inputTokens, outputTokens] = [
      priorTokenIds.length + turn.tokens.givenIds.length,
      turn.tokens.sampledIds.length,
    ];
    const costUsd = tokenCostUsd(engine.policy.priceUsdPerMillionTokens, inputTokens + outputTokens);
    await recordCost(db, { kind: "llm", runId: run.id, episodeId, inputTokens, outputTokens, costUsd });
    return { kind: "assistant", ...turn };
  };
}

function priceOf({ agent }: RunConfig, inputTokens: number, outputTokens: number): number | null {
  const input = tokenCostUsd(agent.inputPriceUsdPerMillion ?? null, inputTokens);
  const output = tokenCostUsd(agent.outputPriceUsdPerMillion ?? null, outputTokens);
  return input === null || output === null ? null : input + output;
}

function remoteAgent({ engine, holder, run, episodeId }: Seat, api: { provider: Provider; model: string }): Agent {
  const { db, bus, apis } = engine;
  const { id: runId, config } = run;
  let [seq, draftedAt] = [0, 0];
  const agent = apiAgent({
    ...api,
    config,
    credentials: apis[api.provider],
    stallMs: apis.stallMs,
    signal: holder.signal,
    async onProgress(draft) {
      if (performance.now() - draftedAt < DRAFT_EVERY_MS) return;
      const message = draft();
      if (!message.content && !message.reasoning_content && !message.tool_calls) return;
      draftedAt = performance.now();
      await holder.write((tx) => saveDraft(tx, episodeId, { seq, message }));
      await bus.live.publish(`episode:${episodeId}`);
    },
    bill(usage) {
      const costUsd = usage && priceOf(config, usage.inputTokens, usage.outputTokens);
      return recordCost(db, { kind: "llm", runId, episodeId, ...usage, costUsd });
    },
  });

  return async (events, tools) => {
    const { budgetUsd } = config.tune;
    if (budgetUsd !== undefined) {
      const spent = (await runCosts(db, [runId]))(runId);
      // At worst a token a byte, and a reply of the full length. A cost that is unknown cannot be kept in a budget.
      const atWorst = priceOf(config, Buffer.byteLength(JSON.stringify([events, tools])), config.episode.maxTurnTokens);
      if (spent === null || atWorst === null || spent + atWorst > budgetUsd) return "budget";
    }
    [seq, draftedAt] = [events.length, Number.NEGATIVE_INFINITY];
    return agent(events, tools);
  };
}
