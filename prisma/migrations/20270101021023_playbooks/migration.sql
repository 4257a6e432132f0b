-- CreateEnum
CREATE TYPE "GroupRole" AS ENUM ('test', 'incumbent', 'candidate');

-- AlterTable
ALTER TABLE "Group" ADD COLUMN     "pair" INTEGER,
ADD COLUMN     "role" "GroupRole";

-- CreateTable
CREATE TABLE "Playbook" (
    "runId" TEXT NOT NULL,
    "step" INTEGER NOT NULL,
    "linesJson" TEXT NOT NULL,

    CONSTRAINT "Playbook_pkey" PRIMARY KEY ("runId","step")
);

-- CreateTable
CREATE TABLE "Revision" (
    "runId" TEXT NOT NULL,
    "step" INTEGER NOT NULL,
    "requestJson" TEXT NOT NULL,
    "stateJson" TEXT NOT NULL,

    CONSTRAINT "Revision_pkey" PRIMARY KEY ("runId","step")
);

-- AddForeignKey
ALTER TABLE "Playbook" ADD CONSTRAINT "Playbook_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Revision" ADD CONSTRAINT "Revision_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;
