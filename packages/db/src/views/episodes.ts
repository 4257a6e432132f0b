/** What pages show of one episode. */

import { type Files, type RawTurn, workspaceAfter } from "@trainwright/core";
import type { Tx } from "../client.ts";
import { COLUMNS } from "../columns.ts";
import { found } from "../not-found.ts";
import { loadTranscript } from "../store/episodes.ts";
import { UNFINISHED_JOB } from "../store/jobs.ts";
import { loadRun } from "../store/runs.ts";
import { withTaskName } from "../store/task-ids.ts";
import { episodeCost } from "./costs.ts";

async function loadEpisode(db: Tx, id: string) {
  const group = {
    select: { number: true, taskId: true, instance: true, step: true, checkpoint: true, isHeldOut: true, role: true },
  };
  const row = await db.episode.findUnique({ where: { id }, include: { group }, omit: { draftJson: true } });
  const episode = found(row, `episode "${id}"`);
  return { ...episode, group: await withTaskName(db, episode.group) };
}

export async function viewEpisode(db: Tx, episodeId: string) {
  const { reportJson, ...episode } = await loadEpisode(db, episodeId);
  const { runId, groupId, number, group } = episode;
  const report = COLUMNS.episode.report.decode(reportJson);
  // Some facts hold for the run's later episodes too.
  const hasEnded =
    report && (await db.run.count({ where: { id: runId, status: { in: ["completed", "cancelled"] } } })) > 0;
  // Held-out episodes are a list of their own.
  async function neighbour(way: "asc" | "desc"): Promise<string | null> {
    const beyond = (own: number) => (way === "asc" ? { gt: own } : { lt: own });
    const first = { orderBy: { number: way }, select: { id: true } };
    const sibling = await db.episode.findFirst({ ...first, where: { groupId, number: beyond(number) } });
    if (sibling) return sibling.id;
    const next = await db.group.findFirst({
      where: { runId, isHeldOut: group.isHeldOut, number: beyond(group.number) },
      orderBy: { number: way },
      select: { episodes: { ...first, take: 1 } },
    });
    return next?.episodes[0]?.id ?? null;
  }
  return {
    ...episode,
    scale: report && { start: report.start, solved: report.solved },
    /** What was planted in its instance. Null until its run has ended. */
    planted: hasEnded ? report.planted : null,
    /** The pilot that it waits for. */
    pilotId: (await db.pilot.findFirst({ where: { episodeId, job: { status: UNFINISHED_JOB } } }))?.jobId ?? null,
    cost: await episodeCost(db, episode),
    previousId: await neighbour("desc"),
    nextId: await neighbour("asc"),
  };
}

/** Its workspace as it stands. */
export async function viewFiles(db: Tx, episodeId: string): Promise<Files> {
  const { config } = await loadRun(db, (await loadEpisode(db, episodeId)).runId);
  return workspaceAfter(config.episode.template, await loadTranscript(db, episodeId));
}

export async function viewRawTurns(db: Tx, episodeId: string): Promise<RawTurn[]> {
  const where = { episodeId, rawJson: { not: null } };
  const rows = await db.episodeEvent.findMany({ where, orderBy: { seq: "asc" }, select: { rawJson: true } });
  return rows.map(({ rawJson }) => COLUMNS.episodeEvent.raw.decode(String(rawJson)));
}
