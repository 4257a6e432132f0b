/** A record of earlier episodes. One step has too few instances to show which of their facts recur. */
import { type Files, learnsPlaybook } from "@trainwright/core";
import { filesOf, loadRun, loadTranscript, type StoredRun, type Tx, withTaskNames } from "@trainwright/db";

const MOST_EPISODES = 60;

export interface PastEpisode {
  task: string;
  /** Episodes that had the same problem have the same. */
  groupId: string;
  reward: number;
  /** The lines of its job that its starting files lacked, under their files' names. */
  changes: string[];
}

function changesFrom(start: Files, job: Files): string[] {
  const shortestFirst = Object.entries(job).sort(([, a], [, b]) => a.length - b.length);
  return shortestFirst.flatMap(([name, text]) => {
    const had = new Set(start[name]?.split("\n"));
    const fresh = text.split("\n").filter((line) => line.trim() && !had.has(line));
    return fresh.length > 0 ? [`In ${name}:`, ...fresh] : [];
  });
}

/** The latest that submitted a job, oldest first, from a run's steps up to `lastStep` and those of the runs that it was forked from. */
export async function pastEpisodes(
  db: Tx,
  run: StoredRun,
  lastStep: number,
  most = MOST_EPISODES,
): Promise<PastEpisode[]> {
  const rows = await db.episode.findMany({
    where: { status: "scored", jobId: { not: null }, group: { runId: run.id, step: { lte: lastStep } } },
    orderBy: [{ group: { number: "desc" } }, { number: "desc" }],
    select: { id: true, groupId: true, jobId: true, reward: true, group: { select: { taskId: true } } },
    take: most,
  });
  const own: PastEpisode[] = [];
  for (const { id, groupId, jobId, reward, task } of await withTaskNames(
    db,
    rows.map((row) => ({ ...row, ...row.group })),
  )) {
    const openings = (await loadTranscript(db, id)).filter((event) => event.kind === "message");
    const start = openings.find(({ files }) => files)?.files ?? run.config.episode.template;
    own.unshift({
      task,
      groupId,
      reward: Number(reward),
      changes: changesFrom(start, await filesOf(db, String(jobId))),
    });
  }
  const parent = own.length < most && run.parentId !== null && (await loadRun(db, run.parentId));
  return parent && learnsPlaybook(parent.config)
    ? [...(await pastEpisodes(db, parent, Number(run.parentStep), most - own.length)), ...own]
    : own;
}
