/** Drops old weights. Scores, transcripts, files and named models are never dropped. */

import { modeOf } from "@trainwright/core";
import type { Db } from "../client.ts";
import { dropUnusedArtifacts } from "./artifacts.ts";
import { queueDiscards } from "./discards.ts";
import { lockRun } from "./runs.ts";

export async function pruneRun(db: Db, runId: string): Promise<void> {
  const digests = await db.$transaction(async (tx) => {
    const { config, stepsDone } = await lockRun(tx, runId);
    const lastOld = stepsDone - config.keep.recentSteps;
    if (modeOf(config).seeksModel) return [];

    const pilots = await tx.$queryRaw<{ digest: string }[]>`
      DELETE FROM "Model" m USING "Pilot" p JOIN "Episode" e ON e.id = p."episodeId"
      WHERE m."jobId" = p."jobId" AND e."runId" = ${runId} AND e.status IN ('scored', 'errored') AND m.version IS NULL
      RETURNING m."weightsDigest" AS digest`;
    if (lastOld < 1) return pilots.map(({ digest }) => digest);

    const checkpoints = await tx.$queryRaw<{ digest: string }[]>`
      WITH played AS (
        SELECT g.checkpoint, bool_or(g."finishedAt" IS NULL) AS "isInUse",
          rank() OVER (PARTITION BY g."isHeldOut" ORDER BY count(e.reward) < count(*), avg(e.reward) DESC NULLS LAST, g.checkpoint) = 1 AS "isBest"
        FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id WHERE g."runId" = ${runId} GROUP BY g."isHeldOut", g.checkpoint)
      DELETE FROM "Checkpoint" c
      WHERE "runId" = ${runId} AND step <= ${lastOld} AND step % ${config.keep.everySteps} <> 0
        AND step NOT IN (SELECT checkpoint FROM played WHERE "isInUse" OR "isBest")
        AND NOT EXISTS (SELECT FROM "Run" WHERE "parentId" = ${runId} AND "parentStep" = c.step)
      RETURNING digest`;
    await queueDiscards(tx, config, checkpoints);

    const jobs = await tx.$queryRaw<{ digest: string }[]>`
      WITH ranked AS (
        SELECT j.id, row_number() OVER (PARTITION BY j."taskId" ORDER BY v.score DESC, j."createdAt") AS place
        FROM "Job" j JOIN "Eval" v ON v."jobId" = j.id WHERE j."runId" = ${runId} AND j.status = 'succeeded' AND NOT EXISTS (SELECT FROM "Pilot" WHERE "jobId" = j.id))
      DELETE FROM "Model" m USING ranked
      WHERE m."jobId" = ranked.id AND place > 1 AND m.version IS NULL AND NOT EXISTS (
        SELECT FROM "Episode" e JOIN "Group" g ON g.id = e."groupId"
        WHERE e."jobId" = ranked.id AND coalesce(CASE WHEN g."isHeldOut" THEN g.checkpoint ELSE g.step END > ${lastOld}, true))
      RETURNING m."weightsDigest" AS digest`;
    return [...pilots, ...checkpoints, ...jobs].map(({ digest }) => digest);
  });
  if (digests.length > 0) await dropUnusedArtifacts(db, digests);
}
