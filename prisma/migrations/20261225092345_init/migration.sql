-- CreateEnum
CREATE TYPE "RunStatus" AS ENUM ('running', 'paused', 'completed', 'cancelled');

-- CreateEnum
CREATE TYPE "EpisodeStatus" AS ENUM ('queued', 'playing', 'waiting', 'scored', 'errored', 'cancelled');

-- CreateEnum
CREATE TYPE "JobStatus" AS ENUM ('queued', 'training', 'scoring', 'succeeded', 'crashed', 'invalid', 'errored', 'cancelled');

-- CreateEnum
CREATE TYPE "JobRole" AS ENUM ('submitted', 'reference', 'result');

-- CreateEnum
CREATE TYPE "Split" AS ENUM ('hidden', 'selection');

-- CreateEnum
CREATE TYPE "TaskSourceKind" AS ENUM ('labelled', 'family');

-- CreateEnum
CREATE TYPE "LedgerKind" AS ENUM ('llm', 'update', 'node');

-- CreateTable
CREATE TABLE "Run" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "status" "RunStatus" NOT NULL DEFAULT 'running',
    "pauseReason" TEXT,
    "configJson" TEXT NOT NULL,
    "taskVersions" JSONB NOT NULL,
    "codeVersion" TEXT,
    "baselines" JSONB,
    "preparedAt" TIMESTAMPTZ,
    "stepsDone" INTEGER NOT NULL DEFAULT 0,
    "parentId" TEXT,
    "parentStep" INTEGER,
    "createdAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "finishedAt" TIMESTAMPTZ,

    CONSTRAINT "Run_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Checkpoint" (
    "runId" TEXT NOT NULL,
    "step" INTEGER NOT NULL,
    "digest" TEXT NOT NULL,

    CONSTRAINT "Checkpoint_pkey" PRIMARY KEY ("runId","step")
);

-- CreateTable
CREATE TABLE "Step" (
    "runId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "metrics" JSONB,
    "createdAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "trainedAt" TIMESTAMPTZ,

    CONSTRAINT "Step_pkey" PRIMARY KEY ("runId","number")
);

-- CreateTable
CREATE TABLE "Group" (
    "id" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "task" TEXT NOT NULL,
    "isHeldOut" BOOLEAN NOT NULL DEFAULT false,
    "checkpoint" INTEGER NOT NULL,
    "step" INTEGER,
    "hasSignal" BOOLEAN,
    "finishedAt" TIMESTAMPTZ,

    CONSTRAINT "Group_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Episode" (
    "id" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "groupId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "status" "EpisodeStatus" NOT NULL DEFAULT 'queued',
    "ending" TEXT,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "jobId" TEXT,
    "sharesJob" BOOLEAN NOT NULL DEFAULT false,
    "reward" DOUBLE PRECISION,
    "validation" DOUBLE PRECISION,
    "quality" DOUBLE PRECISION,
    "speed" DOUBLE PRECISION,
    "penalty" DOUBLE PRECISION,
    "uplift" DOUBLE PRECISION,
    "post" DOUBLE PRECISION,
    "postCutOff" DOUBLE PRECISION,
    "advantage" DOUBLE PRECISION,
    "draftJson" TEXT,
    "error" TEXT,

    CONSTRAINT "Episode_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "EpisodeEvent" (
    "episodeId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "eventJson" TEXT NOT NULL,
    "tokens" JSONB,
    "createdAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "EpisodeEvent_pkey" PRIMARY KEY ("episodeId","seq")
);

-- CreateTable
CREATE TABLE "Job" (
    "id" TEXT NOT NULL,
    "runId" TEXT,
    "task" TEXT NOT NULL,
    "role" "JobRole" NOT NULL DEFAULT 'submitted',
    "split" "Split" NOT NULL DEFAULT 'hidden',
    "baseModels" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "fingerprint" TEXT,
    "filesJson" TEXT NOT NULL,
    "seed" INTEGER NOT NULL,
    "status" "JobStatus" NOT NULL DEFAULT 'queued',
    "errorsJson" TEXT NOT NULL DEFAULT '[]',
    "baseModel" TEXT,
    "weightsDigest" TEXT,
    "trainSeconds" DOUBLE PRECISION,
    "pre" DOUBLE PRECISION,
    "bestPre" DOUBLE PRECISION,
    "post" DOUBLE PRECISION,
    "preCutOff" DOUBLE PRECISION,
    "bestPreCutOff" DOUBLE PRECISION,
    "postCutOff" DOUBLE PRECISION,
    "confusionJson" TEXT,
    "device" TEXT,
    "createdAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "finishedAt" TIMESTAMPTZ,

    CONSTRAINT "Job_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "JobStep" (
    "jobId" TEXT NOT NULL,
    "step" INTEGER NOT NULL,
    "reportJson" TEXT NOT NULL,

    CONSTRAINT "JobStep_pkey" PRIMARY KEY ("jobId","step")
);

-- CreateTable
CREATE TABLE "Trial" (
    "id" TEXT NOT NULL,
    "jobId" TEXT NOT NULL,
    "example" INTEGER NOT NULL,
    "inputJson" TEXT NOT NULL,
    "resultJson" TEXT,
    "error" TEXT,
    "finishedAt" TIMESTAMPTZ,

    CONSTRAINT "Trial_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "TaskSource" (
    "name" TEXT NOT NULL,
    "kind" "TaskSourceKind" NOT NULL,
    "source" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "TaskSource_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Baseline" (
    "model" TEXT NOT NULL,
    "revision" TEXT NOT NULL,
    "task" TEXT NOT NULL,
    "evalVersion" TEXT NOT NULL,
    "score" DOUBLE PRECISION NOT NULL,
    "cutOffShare" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Baseline_pkey" PRIMARY KEY ("model","revision","task","evalVersion")
);

-- CreateTable
CREATE TABLE "Node" (
    "url" TEXT NOT NULL,
    "device" TEXT NOT NULL,
    "priceUsdPerHour" DOUBLE PRECISION,
    "healthyAt" TIMESTAMPTZ NOT NULL,
    "heldBy" TEXT,

    CONSTRAINT "Node_pkey" PRIMARY KEY ("url")
);

-- CreateTable
CREATE TABLE "Lease" (
    "key" TEXT NOT NULL,
    "runId" TEXT,
    "fence" SERIAL NOT NULL,
    "expiresAt" TIMESTAMPTZ NOT NULL,
    "failures" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Lease_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "Artifact" (
    "digest" TEXT NOT NULL,
    "chunkDigests" TEXT[],

    CONSTRAINT "Artifact_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "Chunk" (
    "digest" TEXT NOT NULL,
    "data" BYTEA NOT NULL,

    CONSTRAINT "Chunk_pkey" PRIMARY KEY ("digest")
);

-- CreateTable
CREATE TABLE "LedgerEntry" (
    "id" SERIAL NOT NULL,
    "kind" "LedgerKind" NOT NULL,
    "runId" TEXT,
    "episodeId" TEXT,
    "jobId" TEXT,
    "seconds" DOUBLE PRECISION,
    "inputTokens" INTEGER,
    "outputTokens" INTEGER,
    "costUsd" DOUBLE PRECISION,
    "createdAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "LedgerEntry_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "Run_status_idx" ON "Run"("status");

-- CreateIndex
CREATE INDEX "Group_runId_step_idx" ON "Group"("runId", "step");

-- CreateIndex
CREATE UNIQUE INDEX "Group_runId_isHeldOut_number_key" ON "Group"("runId", "isHeldOut", "number");

-- CreateIndex
CREATE INDEX "Episode_runId_status_idx" ON "Episode"("runId", "status");

-- CreateIndex
CREATE INDEX "Episode_jobId_idx" ON "Episode"("jobId");

-- CreateIndex
CREATE UNIQUE INDEX "Episode_groupId_number_key" ON "Episode"("groupId", "number");

-- CreateIndex
CREATE INDEX "Job_status_idx" ON "Job"("status");

-- CreateIndex
CREATE UNIQUE INDEX "Job_runId_fingerprint_key" ON "Job"("runId", "fingerprint");

-- CreateIndex
CREATE INDEX "Trial_finishedAt_idx" ON "Trial"("finishedAt");

-- CreateIndex
CREATE UNIQUE INDEX "Node_heldBy_key" ON "Node"("heldBy");

-- CreateIndex
CREATE INDEX "LedgerEntry_runId_idx" ON "LedgerEntry"("runId");

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_parentId_fkey" FOREIGN KEY ("parentId") REFERENCES "Run"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Checkpoint" ADD CONSTRAINT "Checkpoint_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Checkpoint" ADD CONSTRAINT "Checkpoint_digest_fkey" FOREIGN KEY ("digest") REFERENCES "Artifact"("digest") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Step" ADD CONSTRAINT "Step_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Group" ADD CONSTRAINT "Group_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Episode" ADD CONSTRAINT "Episode_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Episode" ADD CONSTRAINT "Episode_groupId_fkey" FOREIGN KEY ("groupId") REFERENCES "Group"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Episode" ADD CONSTRAINT "Episode_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "EpisodeEvent" ADD CONSTRAINT "EpisodeEvent_episodeId_fkey" FOREIGN KEY ("episodeId") REFERENCES "Episode"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Job" ADD CONSTRAINT "Job_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Job" ADD CONSTRAINT "Job_weightsDigest_fkey" FOREIGN KEY ("weightsDigest") REFERENCES "Artifact"("digest") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "JobStep" ADD CONSTRAINT "JobStep_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Trial" ADD CONSTRAINT "Trial_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "LedgerEntry" ADD CONSTRAINT "LedgerEntry_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE SET NULL ON UPDATE CASCADE;
