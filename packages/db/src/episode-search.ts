import { type EpisodeEvent, toMessages } from "@trainwright/core";
import type { Tx } from "./client.ts";

const MAX_MATCHES = 50;
const EXCERPT_CHARS = 60;

function textsOf(event: EpisodeEvent): string[] {
  const written = event.kind === "tool_result" && event.wrote ? [event.wrote.content] : [];
  const said = toMessages([event]).flatMap((message) =>
    message.role === "assistant"
      ? [
          message.content,
          message.reasoning_content ?? "",
          ...(message.tool_calls ?? []).flatMap((call) => Object.values(call.function)),
        ]
      : [message.content],
  );
  return [...written, ...said];
}

/** The first episodes of a run whose transcript holds `text` exactly, each with an excerpt. */
export async function searchEpisodes(db: Tx, runId: string, text: string) {
  // The stored JSON only narrows the search, as its own keys would match too.
  const candidates = await db.$queryRaw<
    { episodeId: string; group: number; isHeldOut: boolean; number: number; seqs: number[] }[]
  >`
    SELECT e.id AS "episodeId", g.number AS "group", g."isHeldOut", e.number, array_agg(v.seq ORDER BY v.seq) AS seqs
    FROM "EpisodeEvent" v JOIN "Episode" e ON e.id = v."episodeId" JOIN "Group" g ON g.id = e."groupId"
    WHERE e."runId" = ${runId} AND strpos(v."eventJson", ${JSON.stringify(text).slice(1, -1)}) > 0
    GROUP BY e.id, g.id ORDER BY g."isHeldOut", g.number, e.number`;

  const matches = [];
  for (const { seqs, ...episode } of candidates) {
    if (matches.length === MAX_MATCHES) return { matches, hasMore: true };
    const rows = await db.episodeEvent.findMany({
      where: { episodeId: episode.episodeId, seq: { in: seqs } },
      orderBy: { seq: "asc" },
      select: { eventJson: true },
    });
    const holder = rows.flatMap((row) => textsOf(JSON.parse(row.eventJson))).find((each) => each.includes(text));
    if (holder === undefined) continue;
    const at = holder.indexOf(text);
    matches.push({
      ...episode,
      excerpt: holder.slice(Math.max(0, at - EXCERPT_CHARS), at + text.length + EXCERPT_CHARS),
    });
  }
  return { matches, hasMore: false };
}
