-- AlterEnum
ALTER TYPE "TaskKind" ADD VALUE 'taskset';

-- AlterTable
ALTER TABLE "Episode" ADD COLUMN     "verbosity" DOUBLE PRECISION,
ADD COLUMN     "writtenTokens" INTEGER;

-- CreateTable
CREATE TABLE "Tracking" (
    "runId" TEXT NOT NULL,
    "tracker" TEXT NOT NULL,
    "mark" TEXT NOT NULL DEFAULT '',
    "sent" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "url" TEXT,
    "error" TEXT,
    "failures" INTEGER NOT NULL DEFAULT 0,
    "retryAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Tracking_pkey" PRIMARY KEY ("runId","tracker")
);

-- AddForeignKey
ALTER TABLE "Tracking" ADD CONSTRAINT "Tracking_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

UPDATE "Episode" SET "verbosity" = 0 WHERE "reward" IS NOT NULL;

-- Turns did not keep their own counts, but the ledger has them.
UPDATE "Episode" e SET "writtenTokens" = l.tokens
FROM (
    SELECT "episodeId", sum("outputTokens") AS tokens FROM "LedgerEntry" WHERE "kind" = 'llm'
    GROUP BY 1 HAVING every("outputTokens" IS NOT NULL)
) l
WHERE l."episodeId" = e."id" AND e."reward" IS NOT NULL;
