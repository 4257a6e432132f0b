import {
  describeGains,
  describeLearning,
  describeResult,
  firstAndLast,
  formatScore,
  learnsFromReward,
  learnsPlaybook,
  plural,
  type Stretch,
  type Terms,
  weigh,
  weighsTasks,
} from "@trainwright/core";
import type { Tx } from "../client.ts";
import { loadRun } from "../store/runs.ts";
import { type Side, viewSide } from "./comparison.ts";
import { viewPlaybooks } from "./playbooks.ts";
import { viewHeldOut } from "./runs.ts";

/** Null if it has no scored episode. */
export async function stretchOf(db: Tx, side: Side): Promise<Stretch | null> {
  const { runId, from, to, whole, config } = await viewSide(db, side);
  if (!whole) return null;
  const rows = await db.episode.findMany({
    where: { status: "scored", group: { runId, step: { gte: from, lte: to } } },
    omit: { draftJson: true, reportJson: true, failures: true },
    include: { job: { select: { id: true, baseModel: true } } },
  });
  const rates = rows.flatMap(({ learningRate }) => learningRate ?? []).sort((a, b) => a - b);
  return {
    ...{ from, to, reward: whole.reward, margin: whole.margin },
    episodes: rows.map((row) => ({ ...row, terms: weigh(row as Terms, config.reward) })),
    learningRate: rates[(rates.length - 1) >> 1] ?? null,
  };
}

/** A few sentences on what the agent learned, or on how it did. None before its first step. */
export async function viewSummary(db: Tx, runId: string): Promise<string[]> {
  const { config, stepsDone, parentId, parentStep } = await loadRun(db, runId);
  const playbook = learnsPlaybook(config) && stepsDone > 0 && (await viewPlaybooks(db, runId)).checkpoints.at(-1);
  if (playbook) return [`The playbook has ${plural(playbook.lines.length, "line")}.`, ...describeGains(playbook.gains)];
  const wholeOnes = async (id: string) => (await viewHeldOut(db, id)).filter(({ isPartial }) => !isPartial);
  if (!learnsFromReward(config) || stepsDone < 2) {
    const whole = await stretchOf(db, { runId });
    if (!whole) return [];
    if (config.freshItems === undefined) return describeResult(whole);
    const earlier = parentId && (await wholeOnes(parentId)).find(({ checkpoint }) => checkpoint === parentStep);
    const before = earlier
      ? ` When this checkpoint was first scored, its held-out reward was ${formatScore(earlier.reward)}.`
      : "";
    return [...describeResult(whole), `Tasks that can draw items drew fresh ones.${before}`];
  }
  const [first, last] = await Promise.all(firstAndLast({ runId, stepsDone }).map((side) => stretchOf(db, side)));
  if (!first || !last) return [];
  const [start, ...later] = await wholeOnes(runId);
  const end = later.at(-1);
  const heldOut =
    start &&
    end &&
    `On ${config.heldOutFamilies.join(" and ")}, which it never trained on, it went from ${formatScore(start.reward)} at checkpoint ${start.checkpoint} to ${formatScore(end.reward)} at checkpoint ${end.checkpoint}.`;
  const mix =
    weighsTasks(config) &&
    config.favourUntied &&
    "The mix of tasks changed as it went, which moves the reward by itself.";
  return [...describeLearning(first, last), ...(mix ? [mix] : []), ...(heldOut ? [heldOut] : [])];
}
