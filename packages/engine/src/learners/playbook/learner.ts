/** A checkpoint is a text in the brief. A writer edits it after each step, and the edits stay if they do no harm on new instances. */
import { applyEdits, type Line, mean, playbookText, type Revision, readReply, stageOf } from "@trainwright/core";
import {
  checkedPairs,
  checkpointDigest,
  loadPlaybook,
  loadRevision,
  openRevision,
  pairedGroups,
  type StoredRun,
  saveRevision,
  type Tx,
} from "@trainwright/db";
import type { Engine } from "../../context.ts";
import type { Holder } from "../../work/leased-work.ts";
import { fixedWeights } from "../fixed-weights.ts";
import type { Learner } from "../learner.ts";
import { isBeingChecked, scoringGroups } from "./groups.ts";
import { quoteFinder } from "./quotes.ts";
import { draftRequest } from "./request.ts";
import { askWriter, isWrittenOutside } from "./writer.ts";

export const fixedPlaybook: Learner = {
  start: fixedWeights.start,
  async equip(db, runId, { checkpoint, role }) {
    const candidate = role === "candidate" ? (await loadRevision(db, runId, checkpoint + 1))?.candidate : undefined;
    return {
      weights: () => checkpointDigest(db, runId, 0),
      playbook: playbookText(candidate ?? (await loadPlaybook(db, runId, checkpoint))),
    };
  },
};

export const playbook: Learner = { ...fixedPlaybook, update, isWaiting, scoringGroups };

async function isWaiting(db: Tx, run: StoredRun): Promise<boolean> {
  const revision = await loadRevision(db, run.id, run.stepsDone + 1);
  const stage = revision && stageOf(revision);
  return stage === "writing" ? isWrittenOutside(run.config) : stage === "checking" && isBeingChecked(db, run);
}

/** Each pass does one stage and stores it, so whoever comes after a kill begins at the next. */
async function update(engine: Engine, run: StoredRun, holder: Holder): Promise<Line[] | null> {
  const [{ db }, step] = [engine, run.stepsDone + 1];
  const lines = await loadPlaybook(db, run.id, run.stepsDone);
  if (run.config.playbook.maxEdits === 0) return lines;
  const save = (revision: Revision) => holder.write((tx) => saveRevision(tx, run.id, step, revision));

  while (!(await isWaiting(db, run))) {
    const revision = await loadRevision(db, run.id, step);
    const stage = revision && stageOf(revision);
    if (!revision) {
      const { request, episodeIds } = await draftRequest(db, run, lines);
      await holder.write((tx) => openRevision(tx, run.id, step, request, episodeIds));
    } else if (stage === "writing") {
      await askWriter(engine, run, holder, revision);
    } else if (stage === "judging") await save({ ...revision, ...(await judge(db, run, lines, revision)) });
    else if (stage === "checking") await save({ ...revision, check: await resultOfCheck(db, run.id, step) });
    else return stage === "kept" ? (revision.candidate ?? lines) : lines;
  }
  await engine.bus.queues.enqueue("advanceRun", run.id);
  return null;
}

async function judge(db: Tx, run: StoredRun, lines: Line[], { replies, episodeIds }: Revision) {
  const reply = readReply(String(replies.at(-1)));
  const { lines: edited, judged } = applyEdits(lines, "edits" in reply ? reply.edits : [], {
    ...run.config.playbook,
    source: { runId: run.id, step: run.stepsDone + 1, episodeIds },
    quotesItem: await quoteFinder(db, run),
  });
  return { edits: judged, candidate: playbookText(edited) === playbookText(lines) ? undefined : edited };
}

async function resultOfCheck(db: Tx, runId: string, step: number): Promise<Revision["check"]> {
  const pairs = checkedPairs(await pairedGroups(db, runId, { checkpoint: step - 1 }), step);
  const meanOf = (side: "before" | "after") => Number(mean(pairs.map((pair) => pair[side])));
  return { pairs: pairs.length, before: meanOf("before"), after: meanOf("after") };
}
