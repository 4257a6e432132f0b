/** The agent that plays an episode: a checkpoint on our runtime, or a model behind a chat API. */
import { setTimeout as sleep } from "node:timers/promises";
import {
  type AssistantMessage,
  agentCostUsd,
  apiAgentOf,
  deriveSeed,
  joinTurns,
  type Provider,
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
/** A turn that is over sooner is not worth asking about. */
const FIRST_DRAFT_MS = 1000;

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

async function showDraft({ engine, holder, episodeId }: Seat, seq: number, message: AssistantMessage): Promise<void> {
  await holder.write((tx) => saveDraft(tx, episodeId, { seq, message }));
  await engine.bus.live.publish(`episode:${episodeId}`);
}

/** Repeats `look` while `work` is under way. A look that fails loses only a draft. */
async function watching<T>(work: Promise<T>, look: () => Promise<void>): Promise<T> {
  const over = new AbortController();
  async function watch(): Promise<void> {
    for (let delayMs = FIRST_DRAFT_MS; ; delayMs = DRAFT_EVERY_MS) {
      await sleep(delayMs, undefined, over);
      await look();
    }
  }
  const watched = watch().catch(() => {});
  return work.finally(() => {
    over.abort();
    return watched;
  });
}

function policyAgent(seat: Seat): Agent {
  const { engine, holder, run, episodeId, checkpoint, seed } = seat;
  const { db } = engine;
  const policy = policyFor(engine, run.config, holder);
  let digest: string | undefined;
  return async (events, tools) => {
    digest ??= await checkpointDigest(db, run.id, checkpoint);
    // Decoding and encoding again can move token boundaries, so earlier turns go back as the ids that were sampled.
    const priorTokenIds = joinTurns(turnsIn(events)).tokenIds;
    const newMessages = toMessages(events.slice(events.findLastIndex(({ kind }) => kind === "assistant") + 1));
    const turnId = `${episodeId}-${events.length}`;
    const request = { priorTokenIds, newMessages, tools, seed: deriveSeed(seed, events.length), turnId };
    const turn = await watching(policy.sample(digest, request), async () => {
      const message = await policy.draft(turnId);
      if (message) await showDraft(seat, events.length, message);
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

function remoteAgent(seat: Seat, api: { provider: Provider; model: string }): Agent {
  const { engine, holder, run, episodeId } = seat;
  const { db, apis } = engine;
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
      await showDraft(seat, seq, message);
    },
    bill(usage) {
      const costUsd = usage && agentCostUsd(config.agent, usage.inputTokens, usage.outputTokens);
      return recordCost(db, { kind: "llm", runId, episodeId, ...usage, costUsd });
    },
  });

  return async (events, tools) => {
    const { budgetUsd } = config.tune;
    if (budgetUsd !== undefined) {
      const spent = (await runCosts(db, [runId]))(runId);
      // At worst a token a byte, and a reply of the full length. A cost that is unknown cannot be kept in a budget.
      const atWorst = agentCostUsd(
        config.agent,
        Buffer.byteLength(JSON.stringify([toMessages(events), tools])),
        config.episode.maxTurnTokens,
      );
      if (spent === null || atWorst === null || spent + atWorst > budgetUsd) return "budget";
    }
    [seq, draftedAt] = [events.length, Number.NEGATIVE_INFINITY];
    return agent(events, tools);
  };
}
