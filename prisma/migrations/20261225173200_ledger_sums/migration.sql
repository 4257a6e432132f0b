-- DropIndex
DROP INDEX "LedgerEntry_runId_idx";

-- AlterTable
ALTER TABLE "LedgerEntry" ADD COLUMN     "isSummed" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "LedgerSum" (
    "id" SERIAL NOT NULL,
    "runId" TEXT NOT NULL,
    "step" INTEGER NOT NULL,
    "kind" "LedgerKind" NOT NULL,
    "phase" "NodePhase",
    "seconds" DOUBLE PRECISION,
    "inputTokens" DOUBLE PRECISION,
    "cachedTokens" DOUBLE PRECISION,
    "outputTokens" DOUBLE PRECISION,
    "costUsd" DOUBLE PRECISION,

    CONSTRAINT "LedgerSum_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "LedgerSum_runId_idx" ON "LedgerSum"("runId");

-- CreateIndex
CREATE INDEX "LedgerEntry_runId_isSummed_idx" ON "LedgerEntry"("runId", "isSummed");

-- AddForeignKey
ALTER TABLE "LedgerSum" ADD CONSTRAINT "LedgerSum_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;
