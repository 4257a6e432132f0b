/** Playbooks, and the revisions that lead from each to the next. */
import { type Line, linesIn, type Revision, type RunConfig, stageOf } from "@trainwright/core";
import type { Db, Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import { found } from "../not-found.ts";

const keyOf = (runId: string, step: number) => ({ runId_step: { runId, step } });

export async function loadPlaybook(db: Tx, runId: string, step: number): Promise<Line[]> {
  const row = await db.playbook.findUnique({ where: keyOf(runId, step) });
  return COLUMNS.playbook.lines.decode(found(row, `playbook ${step} in run "${runId}"`).linesJson);
}

/** By step, from 0. None is ever pruned. */
export async function playbooksOf(db: Tx, runId: string): Promise<Line[][]> {
  const rows = await db.playbook.findMany({ where: { runId }, orderBy: { step: "asc" } });
  return rows.map(({ linesJson }) => COLUMNS.playbook.lines.decode(linesJson));
}

export async function savePlaybook(tx: Tx, runId: string, step: number, lines: Line[]): Promise<void> {
  await tx.playbook.create({ data: { runId, step, linesJson: COLUMNS.playbook.lines.encode(lines) } });
}

/** The row that a run is created with. */
export function firstPlaybook({ playbook: { start } }: RunConfig, inherited: Line[]) {
  return {
    step: 0,
    linesJson: COLUMNS.playbook.lines.encode(start === undefined ? inherited : linesIn(start, inherited)),
  };
}

/** Oldest first. */
export async function revisionsOf(db: Tx, runId: string, step?: number): Promise<(Revision & { step: number })[]> {
  const rows = await db.revision.findMany({
    where: { runId, step },
    omit: { requestJson: true },
    orderBy: { step: "asc" },
  });
  return rows.map((row) => ({ ...COLUMNS.revision.state.decode(row.stateJson), step: row.step }));
}

export async function loadRevision(db: Tx, runId: string, step: number): Promise<Revision | undefined> {
  return (await revisionsOf(db, runId, step))[0];
}

export async function loadRequest(db: Tx, runId: string, step: number): Promise<string> {
  const row = await db.revision.findUnique({ where: keyOf(runId, step) });
  return COLUMNS.revision.request.decode(found(row, `request for edits at step ${step} of run "${runId}"`).requestJson);
}

export async function openRevision(
  tx: Tx,
  runId: string,
  step: number,
  request: string,
  episodeIds: string[],
): Promise<void> {
  const stateJson = COLUMNS.revision.state.encode({ episodeIds, replies: [] });
  await tx.revision.create({ data: { runId, step, requestJson: COLUMNS.revision.request.encode(request), stateJson } });
}

export async function saveRevision(tx: Tx, runId: string, step: number, revision: Revision): Promise<void> {
  await tx.revision.update({ where: keyOf(runId, step), data: { stateJson: COLUMNS.revision.state.encode(revision) } });
}

/** Returns false, and changes nothing, unless the step waits for a reply. */
export function takeOutsideReply(db: Db, runId: string, step: number, reply: string): Promise<boolean> {
  return db.$transaction(async (tx) => {
    await tx.$queryRaw`SELECT 1 FROM "Revision" WHERE "runId" = ${runId} AND step = ${step} FOR UPDATE`;
    const revision = await loadRevision(tx, runId, step);
    if (!revision || stageOf(revision) !== "writing") return false;
    await saveRevision(tx, runId, step, { ...revision, replies: [...revision.replies, reply] });
    return true;
  });
}
