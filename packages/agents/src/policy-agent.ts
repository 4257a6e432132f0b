import { watching } from "@trainwright/compute";
import { deriveSeed, type EpisodeSettings, joinTurns, toMessages, turnsIn } from "@trainwright/core";
import type { Agent } from "@trainwright/harness";
import { DRAFT_EVERY_MS, type Seat, tokensAtWorst } from "./backend.ts";
import type { Policy } from "./policy.ts";

/** Plays with a checkpoint, and keeps the token ids that training needs. */
export function policyAgent(policy: Policy, settings: EpisodeSettings, seat: Seat): Agent {
  let digest: string | undefined;
  return async (events, tools) => {
    digest ??= await seat.weights();
    // Decoding and encoding again can move token boundaries, so earlier turns go back as the ids that were sampled.
    const priorTokenIds = joinTurns(turnsIn(events)).tokenIds;
    const lastReply = events.findLastIndex(({ kind }) => kind === "assistant");
    const newMessages = toMessages(events.slice(Math.max(0, lastReply)));
    const turnId = `${seat.episodeId}-${events.length}`;
    const request = { priorTokenIds, newMessages, tools, seed: deriveSeed(seat.seed, events.length), turnId };
    await seat.reserve({
      inputTokens: Math.min(settings.maxContextTokens, priorTokenIds.length + tokensAtWorst(newMessages, tools)),
      outputTokens: settings.maxTurnTokens,
    });
    const turn = await watching(policy.sample(digest, request), DRAFT_EVERY_MS, async () => {
      const message = await policy.draft(turnId);
      if (message) await seat.showDraft(events.length, message);
    });
    if (!turn) return "token_limit";
    const { cachedTokens, ...played } = turn;
    const { givenIds, sampledIds } = turn.tokens;
    await seat.bill({
      inputTokens: priorTokenIds.length + givenIds.length,
      cachedTokens,
      outputTokens: sampledIds.length,
    });
    return { kind: "assistant", ...played, writtenTokens: sampledIds.length };
  };
}
