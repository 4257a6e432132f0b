-- CreateEnum
CREATE TYPE "NodeProvider" AS ENUM ('local', 'url', 'ssh', 'runpod');

-- CreateEnum
CREATE TYPE "NodeState" AS ENUM ('requested', 'booting', 'ready', 'ending', 'ended');

-- CreateEnum
CREATE TYPE "NodePhase" AS ENUM ('boot', 'busy', 'idle');

-- AlterTable
ALTER TABLE "Checkpoint" ADD COLUMN     "adapterDigests" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "adapterNames" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "gpuType" TEXT,
ADD COLUMN     "trainer" TEXT NOT NULL DEFAULT 'built-in';

-- AlterTable
ALTER TABLE "Lease" ADD COLUMN     "reservedUsd" DOUBLE PRECISION NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "LedgerEntry" ADD COLUMN     "cachedTokens" INTEGER,
ADD COLUMN     "nodeId" TEXT,
ADD COLUMN     "phase" "NodePhase",
ADD COLUMN     "step" INTEGER;

UPDATE "LedgerEntry" l SET step = g.step FROM "Episode" e JOIN "Group" g ON g.id = e."groupId" WHERE l."episodeId" = e.id;
UPDATE "LedgerEntry" l SET step = g.step FROM "Episode" e JOIN "Group" g ON g.id = e."groupId"
WHERE l."jobId" = e."jobId" AND NOT e."sharesJob";

-- A worker registers its nodes again as it starts.
DELETE FROM "Node";

-- AlterTable
ALTER TABLE "Node" DROP CONSTRAINT "Node_pkey",
DROP COLUMN "url",
ADD COLUMN     "askedAt" TIMESTAMPTZ,
ADD COLUMN     "createdAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
ADD COLUMN     "entryId" INTEGER,
ADD COLUMN     "failures" INTEGER NOT NULL DEFAULT 0,
ADD COLUMN     "gpuType" TEXT,
ADD COLUMN     "hostKey" TEXT,
ADD COLUMN     "id" TEXT NOT NULL,
ADD COLUMN     "idleSince" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
ADD COLUMN     "meteredAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
ADD COLUMN     "name" TEXT NOT NULL,
ADD COLUMN     "podId" TEXT,
ADD COLUMN     "problem" TEXT,
ADD COLUMN     "provider" "NodeProvider" NOT NULL,
ADD COLUMN     "reserveSeconds" DOUBLE PRECISION NOT NULL DEFAULT 0,
ADD COLUMN     "retryAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
ADD COLUMN     "runId" TEXT,
ADD COLUMN     "seenAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
ADD COLUMN     "socketPath" TEXT,
ADD COLUMN     "sshAddress" TEXT,
ADD COLUMN     "state" "NodeState" NOT NULL,
ADD COLUMN     "trainers" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "version" TEXT,
ALTER COLUMN "device" DROP NOT NULL,
ALTER COLUMN "healthyAt" DROP NOT NULL,
ADD CONSTRAINT "Node_pkey" PRIMARY KEY ("id");

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "activeAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
ADD COLUMN     "delay" TEXT,
ADD COLUMN     "isOverBudget" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "reportedAs" TEXT;

-- A webhook is not told of what happened before it.
UPDATE "Run" SET "reportedAs" = status::text WHERE status <> 'running';

-- DropTable
DROP TABLE "LaunchCheck";

-- CreateTable
CREATE TABLE "Question" (
    "id" TEXT NOT NULL,
    "inputJson" TEXT NOT NULL,
    "resultJson" TEXT,

    CONSTRAINT "Question_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "NodeLogEntry" (
    "id" SERIAL NOT NULL,
    "node" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "NodeLogEntry_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "NodePrice" (
    "name" TEXT NOT NULL,
    "usdPerHour" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "NodePrice_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "GpuResult" (
    "trainer" TEXT NOT NULL,
    "gpuType" TEXT NOT NULL,
    "baseModel" TEXT NOT NULL,
    "task" TEXT NOT NULL,
    "trainSeconds" DOUBLE PRECISION NOT NULL,
    "jobSeconds" DOUBLE PRECISION NOT NULL,
    "costUsd" DOUBLE PRECISION,
    "measuredAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "GpuResult_pkey" PRIMARY KEY ("trainer","gpuType","baseModel")
);

-- CreateIndex
CREATE INDEX "LedgerEntry_episodeId_idx" ON "LedgerEntry"("episodeId");

-- CreateIndex
CREATE INDEX "LedgerEntry_jobId_idx" ON "LedgerEntry"("jobId");

-- CreateIndex
CREATE INDEX "LedgerEntry_createdAt_idx" ON "LedgerEntry"("createdAt");

-- CreateIndex
CREATE UNIQUE INDEX "Node_name_key" ON "Node"("name");

-- CreateIndex
CREATE INDEX "Node_state_idx" ON "Node"("state");

-- CreateIndex
CREATE INDEX "Node_runId_idx" ON "Node"("runId");

-- AddForeignKey
ALTER TABLE "Node" ADD CONSTRAINT "Node_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE SET NULL ON UPDATE CASCADE;
