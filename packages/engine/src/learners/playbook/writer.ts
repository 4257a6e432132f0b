/** The model that edits a playbook. It is called as an agent is, for one turn with no tools. */
import { backendOf } from "@trainwright/agents";
import {
  agentOf,
  deriveSeed,
  InputError,
  REPLY_FORM,
  type Revision,
  RunConfig,
  readReply,
  writerOf,
} from "@trainwright/core";
import { checkpointDigest, loadRequest, type Prisma, recordCost, type StoredRun, saveRevision } from "@trainwright/db";
import type { Engine } from "../../context.ts";
import { billing } from "../../episodes/billing.ts";
import type { Holder } from "../../work/leased-work.ts";

/** Unreadable replies in a row, after which the run pauses. Resuming gives the writer as many again. */
const TRIES = 3;

export function writerConfig(config: RunConfig): RunConfig {
  const writer = writerOf(config);
  return writer ? RunConfig.parse({ agent: writer, budgetUsd: config.budgetUsd }) : config;
}

export const isWrittenOutside = (config: RunConfig): boolean => agentOf(writerConfig(config).agent.model).isOutside;

function complaintAbout(reply: string | undefined): string {
  const read = reply === undefined ? {} : readReply(reply);
  return "problem" in read
    ? `\n\nYour last reply could not be read. ${read.problem} Keep this one short, and end it with an object of this form:\n${REPLY_FORM}`
    : "";
}

/** The reply and its cost are stored together, so a call that has ended is neither made nor counted twice. */
export async function askWriter(engine: Engine, run: StoredRun, holder: Holder, revision: Revision): Promise<void> {
  const [{ db }, { id: runId }, step, { replies }] = [engine, run, run.stepsDone + 1, revision];
  const config = writerConfig(run.config);
  const backend = backendOf(engine, config, holder.signal);
  const { reserve, entryOf } = billing(engine, holder, run, config, backend);
  const costs: Prisma.LedgerEntryCreateManyInput[] = [];
  const writer = backend.play({
    episodeId: `${runId}-edits-${step}-${replies.length}`,
    seed: deriveSeed(run.config.seed, "edits", step, replies.length),
    weights: () => checkpointDigest(db, runId, 0),
    reserve,
    isWithinAllowance: async () => true,
    bill: async (usage) => void costs.push({ kind: "update", runId, step, ...(await entryOf(usage)) }),
    showDraft: async () => {},
  });

  holder.progress.phase("updating", `the playbook for step ${step}`)(0, 0);
  const content = (await loadRequest(db, runId, step)) + complaintAbout(replies.at(-1));
  let reply: string;
  try {
    const turn = await writer([{ kind: "message", role: "user", content }], []);
    if (typeof turn === "string") throw new InputError("The writer's context is too short for its request.");
    reply = turn.message.content;
    await holder.write(async (tx) => {
      for (const cost of costs) await recordCost(tx, cost);
      await saveRevision(tx, runId, step, { ...revision, replies: [...replies, reply] });
    });
  } catch (error) {
    for (const cost of costs) await recordCost(db, cost);
    throw error;
  }
  holder.markProgress();
  const read = readReply(reply);
  if ("problem" in read && (replies.length + 1) % TRIES === 0)
    throw new InputError(
      `The writer's last ${TRIES} replies could not be read. ${read.problem} The playbook is as it was.`,
    );
}
