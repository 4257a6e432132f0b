/** What came before a step, in its run and in those that it was forked from. One step has too few instances to show which of their facts recur. */
import { type Files, learnsPlaybook, type Revision } from "@trainwright/core";
import { filesOf, loadRun, loadTranscript, revisionsOf, type StoredRun, type Tx, withTaskNames } from "@trainwright/db";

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

/** The run, after those that it was forked from, each with the last of its steps that led here. */
async function lineageOf(
  db: Tx,
  run: StoredRun,
  lastStep = run.stepsDone,
): Promise<{ run: StoredRun; lastStep: number }[]> {
  const parent = run.parentId !== null && (await loadRun(db, run.parentId));
  const earlier = parent && learnsPlaybook(parent.config) ? await lineageOf(db, parent, Number(run.parentStep)) : [];
  return [...earlier, { run, lastStep }];
}

/** Oldest first. */
export async function pastRevisions(db: Tx, latest: StoredRun): Promise<Revision[]> {
  const revisions: Revision[] = [];
  for (const { run, lastStep } of await lineageOf(db, latest))
    revisions.push(...(await revisionsOf(db, run.id)).filter(({ step }) => step <= lastStep));
  return revisions;
}

/** The latest that submitted a job, oldest first. */
export async function pastEpisodes(db: Tx, latest: StoredRun): Promise<PastEpisode[]> {
  const past: PastEpisode[] = [];
  for (const { run, lastStep } of (await lineageOf(db, latest)).reverse()) {
    const rows = await db.episode.findMany({
      where: { status: "scored", jobId: { not: null }, group: { runId: run.id, step: { lte: lastStep } } },
      orderBy: [{ group: { number: "desc" } }, { number: "desc" }],
      select: { id: true, groupId: true, jobId: true, reward: true, group: { select: { taskId: true } } },
      take: MOST_EPISODES - past.length,
    });
    const episodes = await withTaskNames(
      db,
      rows.map((row) => ({ ...row, ...row.group })),
    );
    for (const { id, groupId, jobId, reward, task } of episodes) {
      const openings = (await loadTranscript(db, id)).filter((event) => event.kind === "message");
      const start = openings.find(({ files }) => files)?.files ?? run.config.episode.template;
      past.unshift({
        task,
        groupId,
        reward: Number(reward),
        changes: changesFrom(start, await filesOf(db, String(jobId))),
      });
    }
  }
  return past;
}
