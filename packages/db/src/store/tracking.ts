/** Which runs have a copy in a tracker, and which of those copies are behind. */
import { storableText, type Tx } from "../client.ts";
import { Prisma, type Tracking } from "../generated/client.ts";

type Key = Pick<Tracking, "runId" | "tracker">;

/** It changes whenever the run `r` has something new to tell. */
const MARK = Prisma.sql`concat_ws(' ', r.status, r."stepsDone", extract(epoch FROM r."finishedAt"))`;

/** Only runs that are going are taken up, so that naming a tracker does not send it a home's whole history. */
export async function trackRunningRuns(db: Tx, trackers: string[]): Promise<void> {
  await db.$executeRaw`
    INSERT INTO "Tracking" ("runId", tracker)
    SELECT id, tracker FROM "Run", unnest(${trackers}::text[]) tracker WHERE status = 'running' ON CONFLICT DO NOTHING`;
}

/** Each has the mark that it will have once it is sent. A run that has stopped does not wait out a rest. */
export function dueTrackings(db: Tx, trackers: string[]): Promise<(Key & Pick<Tracking, "mark" | "failures">)[]> {
  return db.$queryRaw`
    SELECT t."runId", t.tracker, t.failures, ${MARK} AS mark FROM "Tracking" t JOIN "Run" r ON r.id = t."runId"
    WHERE t.tracker = ANY(${trackers}) AND t.mark <> ${MARK} 
      AND (t."retryAt" <= now() OR (t.failures = 0 AND r.status <> 'running'))`;
}

export async function sentPoints(db: Tx, { runId, tracker }: Key): Promise<string[]> {
  return (await db.tracking.findFirst({ where: { runId, tracker } }))?.sent ?? [];
}

export async function saveTracked(
  db: Tx,
  { runId, tracker }: Key,
  { mark, sent, url }: Pick<Tracking, "mark" | "sent" | "url">,
  restMs: number,
): Promise<void> {
  await db.$executeRaw`
    UPDATE "Tracking" SET mark = ${mark}, sent = ${sent}, url = ${url}, error = NULL, failures = 0, "retryAt" = now() + ${restMs} * interval '1 ms'
    WHERE "runId" = ${runId} AND tracker = ${tracker}`;
}

export async function saveFailedTracking(
  db: Tx,
  { runId, tracker }: Key,
  error: string,
  delayMs: number,
): Promise<void> {
  await db.$executeRaw`
    UPDATE "Tracking" SET error = ${storableText(error)}, failures = failures + 1, "retryAt" = now() + ${delayMs} * interval '1 ms'
    WHERE "runId" = ${runId} AND tracker = ${tracker}`;
}

export function trackingsOf(
  db: Tx,
  runId: string,
): Promise<(Pick<Tracking, "tracker" | "url" | "error"> & { isBehind: boolean })[]> {
  return db.$queryRaw`
    SELECT t.tracker, t.url, t.error, t.mark <> ${MARK} AS "isBehind"
    FROM "Tracking" t JOIN "Run" r ON r.id = t."runId" WHERE r.id = ${runId} ORDER BY 1`;
}
