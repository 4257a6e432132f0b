import type { AssistantMessage, EpisodeEvent, TurnTokens } from "@trainwright/core";
import type { Tx } from "./client.ts";
import type { EpisodeStatus } from "./generated/client.ts";
import { found } from "./not-found.ts";

export const UNFINISHED_EPISODE: { in: EpisodeStatus[] } = { in: ["queued", "playing", "waiting"] };

export async function appendEvent(db: Tx, episodeId: string, seq: number, event: EpisodeEvent): Promise<void> {
  const tokens = event.kind === "assistant" && event.tokens ? { ...event.tokens } : undefined;
  const rawJson = event.kind === "assistant" ? JSON.stringify(event.raw) : undefined;
  const eventJson = JSON.stringify({ ...event, tokens: undefined, raw: undefined });
  if (event.kind === "assistant" || event.kind === "ended") await saveDraft(db, episodeId, null);
  await db.episodeEvent.createMany({ data: { episodeId, seq, eventJson, tokens, rawJson } });
}

/** The turn that will be event `seq`, as far as it has been written. */
export interface Draft {
  seq: number;
  message: AssistantMessage;
}

export async function saveDraft(db: Tx, id: string, draft: Draft | null): Promise<void> {
  const where = draft ? { id } : { id, draftJson: { not: null } };
  await db.episode.updateMany({ where, data: { draftJson: draft && JSON.stringify(draft) } });
}

/** The events from `fromSeq` on, as a reader sees them. */
export async function loadTranscript(db: Tx, episodeId: string, fromSeq = 0): Promise<EpisodeEvent[]> {
  const rows = await db.episodeEvent.findMany({
    where: { episodeId, seq: { gte: fromSeq } },
    orderBy: { seq: "asc" },
    select: { eventJson: true },
  });
  return rows.map((row) => JSON.parse(row.eventJson));
}

/** In one query, as each subscriber asks it at each change. `draftJson` is empty while no turn is being written. */
export async function loadNews(db: Tx, episodeId: string, fromSeq: number) {
  const [news] = await db.$queryRaw<{ events: string[]; draftJson: string }[]>`
    SELECT CASE WHEN status = 'playing' THEN coalesce("draftJson", '') ELSE '' END AS "draftJson",
      ARRAY(SELECT "eventJson" FROM "EpisodeEvent" WHERE "episodeId" = e.id AND seq >= ${fromSeq} ORDER BY seq) AS events
    FROM "Episode" e WHERE id = ${episodeId}`;
  const { events, draftJson } = found(news ?? null, `episode "${episodeId}"`);
  return { events: events.map((json): EpisodeEvent => JSON.parse(json)), draftJson };
}

/** Every event, with the token ids that let the episode go on or be trained on. */
export async function loadHistory(db: Tx, episodeId: string): Promise<EpisodeEvent[]> {
  const rows = await db.episodeEvent.findMany({
    where: { episodeId },
    orderBy: { seq: "asc" },
    omit: { rawJson: true },
  });
  return rows.map((row) => {
    const event: EpisodeEvent = JSON.parse(row.eventJson);
    return event.kind === "assistant" && row.tokens ? { ...event, tokens: row.tokens as unknown as TurnTokens } : event;
  });
}
