/** Jobs, each joined with its model, its eval and whoever asked for it. */
import type { Split } from "@trainwright/core";
import type { Tx } from "../client.ts";
import type { Job, Prisma } from "../generated/client.ts";
import { found } from "../not-found.ts";
import { withTaskNames } from "../store/task-ids.ts";

/** `pre` is its base model's score untrained, `bestPre` the best of any base model's, and `post` its own model's. */
type Scores = Record<`${"pre" | "bestPre" | "post"}${"" | "CutOff"}`, number | null>;

interface Joined extends Scores {
  evalId: string;
  split: Split;
  /** Whether a search chose its model, and scored it on the hidden items. */
  isResult: boolean;
  weightsDigest: string | null;
  modelVersion: number | null;
  /** A reference job is one that its run trains with no agent. */
  origin: "agent" | "pilot" | "repeat" | "reference" | "no run";
  /** The one that first submitted it, or that piloted it. */
  episodeId: string | null;
  labLimit: number | null;
  stopAfter: number | null;
  isStart: boolean | null;
  repeat: number | null;
  rescoreOfId: string | null;
}

export type ScoredJob = Omit<Job, "filesJson" | "taskId"> & Joined & { task: string };

/** What a list of episodes shows of each one's job. */
export const LISTED_JOB = {
  select: { status: true, baseModel: true, evals: { where: { status: null }, select: { split: true } } },
} as const;

/** Oldest first. A search's result has two evals: the first chose it, and the last reports on it. */
export async function findJobs(
  db: Tx,
  where: Prisma.JobWhereInput,
  which: "first" | "last" = "first",
): Promise<ScoredJob[]> {
  const jobs = await db.job.findMany({
    where,
    omit: { filesJson: true },
    orderBy: [{ createdAt: "asc" }, { id: "asc" }],
  });
  if (jobs.length === 0) return [];
  const rows = await db.$queryRaw<(Joined & { id: string })[]>`
    SELECT DISTINCT ON (j.id) j.id, e.id AS "evalId", e.split, e.score AS post, e."cutOffShare" AS "postCutOff",
      pre.score AS pre, pre."cutOffShare" AS "preCutOff", coalesce(best.score, pre.score) AS "bestPre",
      coalesce(best."cutOffShare", pre."cutOffShare") AS "bestPreCutOff",
      EXISTS (SELECT FROM "Eval" WHERE "jobId" = j.id AND status = 'succeeded') AS "isResult",
      m."weightsDigest", m.version AS "modelVersion", coalesce(first.id, p."episodeId") AS "episodeId", p."labLimit",
      p."stopAfter", s.repeat, s."isStart", r."originalId" AS "rescoreOfId",
      CASE WHEN r."jobId" IS NOT NULL THEN 'repeat' WHEN j."runId" IS NULL THEN 'no run' WHEN p."jobId" IS NOT NULL THEN 'pilot'
        WHEN first.id IS NOT NULL THEN 'agent' ELSE 'reference' END AS origin
    FROM "Job" j JOIN "Eval" e ON e."jobId" = j.id AND (e.status IS NULL OR (${which === "last"} AND e.status = 'succeeded'))
    LEFT JOIN ("Baseline" a JOIN "Eval" pre ON pre.id = a."baselineId") ON a."evalId" = e.id AND a.kind = 'untrained'
    LEFT JOIN ("Baseline" b JOIN "Eval" best ON best.id = b."baselineId") ON b."evalId" = e.id AND b.kind = 'bestUntrained'
    LEFT JOIN "Episode" first ON first."jobId" = j.id AND NOT first."sharesJob"
    LEFT JOIN "Model" m ON m."jobId" = j.id LEFT JOIN "Pilot" p ON p."jobId" = j.id
    LEFT JOIN "SuiteReference" s ON s."jobId" = j.id LEFT JOIN "Rescore" r ON r."jobId" = j.id
    WHERE j.id = ANY(${jobs.map(({ id }) => id)}) ORDER BY j.id, e.status NULLS LAST`;
  const joined = new Map(rows.map((row) => [row.id, row]));
  return (await withTaskNames(db, jobs)).flatMap((job) => {
    const row = joined.get(job.id);
    return row ? { ...job, ...row, ...(job.status !== "succeeded" && { post: null, postCutOff: null }) } : [];
  });
}

export async function loadJob(db: Tx, id: string): Promise<ScoredJob> {
  return found((await findJobs(db, { id }, "last"))[0] ?? null, `job "${id}"`);
}
