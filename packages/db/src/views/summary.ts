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
} from "@trainwright/core";
import type { Tx } from "../client.ts";
import { loadRun } from "../store/runs.ts";
import { type Side, viewSide } from "./comparison.ts";
import { viewPlaybooks } from "./playbooks.ts";
import { viewHeldOut } from "./runs.ts";

async function stretchOf(db: Tx, side: Side): Promise<Stretch | null> {
  const { runId, from, to, whole } = await viewSide(db, side);
  if (!whole) return null;
  const [seen] = await db.$queryRaw<
    [{ beat: number; read: number; learningRate: number | null; models: string[] | null }]
  >`
    SELECT avg(coalesce(e.uplift > 0, false)::int::float8) AS beat, avg(e."usedBaselines"::int::float8) AS read,
      percentile_disc(0.5) WITHIN GROUP (ORDER BY e."learningRate") AS "learningRate",
      array_agg(j."baseModel") FILTER (WHERE j."baseModel" IS NOT NULL) AS models
    FROM "Group" g JOIN "Episode" e ON e."groupId" = g.id LEFT JOIN "Job" j ON j.id = e."jobId"
    WHERE g."runId" = ${runId} AND g.step BETWEEN ${from} AND ${to} AND e.status = 'scored'`;
  const habits: Stretch["habits"] = {
    "submitted a valid job": whole.validShare,
    "beat the baseline": seen.beat,
    "read the baselines": seen.read,
  };
  for (const model of seen.models ?? [])
    habits[`chose ${model}`] = (habits[`chose ${model}`] ?? 0) + 1 / whole.episodes;
  return { ...whole, from, to, habits, learningRate: seen.learningRate };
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
  return [...describeLearning(first, last), ...(heldOut ? [heldOut] : [])];
}
