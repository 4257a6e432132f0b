import type {
  AssistantMessage,
  computeReward,
  Ending,
  EpisodeEvent,
  FunctionCall,
  InstanceReport,
  Strategy,
} from "@trainwright/core";
import type { Db, Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import type { Episode, EpisodeStatus } from "../generated/client.ts";

export const UNFINISHED_EPISODE: { in: EpisodeStatus[] } = { in: ["queued", "playing", "waiting"] };

export async function appendEvent(db: Tx, episodeId: string, seq: number, event: EpisodeEvent): Promise<void> {
  const { tokens, raw } = event.kind === "assistant" ? event : {};
  const shown = event.kind === "assistant" ? { ...event, tokens: undefined, raw: undefined } : event;
  if (event.kind === "assistant" || event.kind === "ended") await saveDraft(db, episodeId, null);
  const columns = COLUMNS.episodeEvent;
  const data = {
    episodeId,
    seq,
    eventJson: columns.event.encode(shown),
    tokens: tokens && columns.tokens.encode(tokens),
    rawJson: raw && columns.raw.encode(raw),
  };
  await db.episodeEvent.createMany({ data });
}

/** The turn that will be event `seq`, as far as it has been written. */
export interface Draft {
  seq: number;
  message: AssistantMessage;
}

export async function saveDraft(db: Tx, id: string, draft: Draft | null): Promise<void> {
  const where = draft ? { id } : { id, draftJson: { not: null } };
  await db.episode.updateMany({ where, data: { draftJson: draft && COLUMNS.episode.draft.encode(draft) } });
}

/** The events from `fromSeq` on, as a reader sees them. */
export async function loadTranscript(db: Tx, episodeId: string, fromSeq = 0): Promise<EpisodeEvent[]> {
  const rows = await db.episodeEvent.findMany({
    where: { episodeId, seq: { gte: fromSeq } },
    orderBy: { seq: "asc" },
    select: { eventJson: true },
  });
  return rows.map((row) => COLUMNS.episodeEvent.event.decode(row.eventJson));
}

/** Every event, with the token ids that let the episode go on or be trained on. */
export async function loadHistory(db: Tx, episodeId: string): Promise<EpisodeEvent[]> {
  const rows = await db.episodeEvent.findMany({
    where: { episodeId },
    orderBy: { seq: "asc" },
    omit: { rawJson: true },
  });
  return rows.map((row) => {
    const event = COLUMNS.episodeEvent.event.decode(row.eventJson);
    const tokens = COLUMNS.episodeEvent.tokens.decode(row.tokens);
    return event.kind === "assistant" && tokens ? { ...event, tokens } : event;
  });
}

export async function startEpisode(tx: Tx, id: string): Promise<void> {
  await tx.episode.updateMany({ where: { id, status: "queued" }, data: { status: "playing" } });
}

export async function awaitTurn(tx: Tx, id: string): Promise<void> {
  await tx.episode.updateMany({ where: { id, status: "playing" }, data: { awaitsTurn: true } });
}

/** Stores a call from outside as the next turn. Returns false, and changes nothing, unless it is the agent's turn. */
export function takeOutsideTurn(db: Db, id: string, call: FunctionCall): Promise<boolean> {
  return db.$transaction(async (tx) => {
    const where = { id, status: "playing", awaitsTurn: true } as const;
    if ((await tx.episode.updateMany({ where, data: { awaitsTurn: false } })).count === 0) return false;
    const seq = await tx.episodeEvent.count({ where: { episodeId: id } });
    const tool_calls = [{ id: `call_${seq}`, type: "function" as const, function: call }];
    const raw = { given: "", written: `${call.name}(${call.arguments})` };
    await appendEvent(tx, id, seq, {
      kind: "assistant",
      message: { role: "assistant", content: "", tool_calls },
      cutOff: false,
      raw,
    });
    return true;
  });
}

/** The agent has finished. Returns false if the episode was cancelled meanwhile. */
export async function endEpisode(tx: Tx, id: string, ending: Ending, attempts: number): Promise<boolean> {
  const data = { status: "waiting", ending, attempts } as const;
  return (await tx.episode.updateMany({ where: { id, status: "playing" }, data })).count === 1;
}

export async function attachJob(tx: Tx, id: string, jobId: string, sharesJob: boolean): Promise<void> {
  await tx.episode.update({ where: { id }, data: { jobId, sharesJob } });
}

type EpisodeScore = ReturnType<typeof computeReward> &
  Strategy &
  Pick<Episode, "failures"> &
  Partial<Pick<Episode, "post" | "postCutOff">>;

export async function scoreEpisode(tx: Tx, id: string, result: EpisodeScore, report?: InstanceReport): Promise<void> {
  const reportJson = report && COLUMNS.episode.report.encode(report);
  await tx.episode.update({ where: { id }, data: { status: "scored", ...result, reportJson } });
}

/** The fault was ours, so the episode counts in no mean. */
export async function errorEpisode(tx: Tx, id: string, error: string): Promise<void> {
  await tx.episode.updateMany({ where: { id, status: UNFINISHED_EPISODE }, data: { status: "errored", error } });
}
