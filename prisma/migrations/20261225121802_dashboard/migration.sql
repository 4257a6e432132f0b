-- AlterTable
ALTER TABLE "Baseline" ADD COLUMN     "marks" TEXT;

-- AlterTable
ALTER TABLE "Episode" ADD COLUMN     "failures" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "learningRate" DOUBLE PRECISION,
ADD COLUMN     "primeRlKeys" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "usedBaselines" BOOLEAN;

-- AlterTable
ALTER TABLE "EpisodeEvent" ADD COLUMN     "rawJson" TEXT;

-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "itemCount" INTEGER,
ADD COLUMN     "itemsGained" INTEGER,
ADD COLUMN     "itemsLost" INTEGER;

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "archivedAt" TIMESTAMPTZ,
ADD COLUMN     "notes" TEXT NOT NULL DEFAULT '',
ADD COLUMN     "resumedAt" TIMESTAMPTZ;

-- CreateTable
CREATE TABLE "JobLogEntry" (
    "id" SERIAL NOT NULL,
    "jobId" TEXT NOT NULL,
    "isPrinted" BOOLEAN NOT NULL,
    "textJson" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "JobLogEntry_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "LaunchCheck" (
    "id" TEXT NOT NULL,
    "configJson" TEXT NOT NULL,
    "resultJson" TEXT,

    CONSTRAINT "LaunchCheck_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "JobLogEntry_jobId_idx" ON "JobLogEntry"("jobId");

-- CreateIndex
CREATE INDEX "Episode_usedBaselines_status_idx" ON "Episode"("usedBaselines", "status");

-- CreateIndex
CREATE INDEX "Job_weightsDigest_idx" ON "Job"("weightsDigest");

-- AddForeignKey
ALTER TABLE "JobLogEntry" ADD CONSTRAINT "JobLogEntry_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;
