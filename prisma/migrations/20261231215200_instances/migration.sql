-- AlterTable
ALTER TABLE "Episode" ADD COLUMN     "reportJson" TEXT;

-- AlterTable
ALTER TABLE "Group" ADD COLUMN     "instance" INTEGER;

-- AlterTable
ALTER TABLE "Job" ADD COLUMN     "instance" INTEGER;

-- AlterTable
ALTER TABLE "Pilot" ADD COLUMN     "stopAfter" INTEGER;

-- AlterTable
ALTER TABLE "SuiteReference" ADD COLUMN     "isStart" BOOLEAN NOT NULL DEFAULT false;
