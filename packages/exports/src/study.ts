/** A study's retrospective, and the file that would launch it again. */
import {
  armDifference,
  formatChange,
  formatCost,
  formatInterval,
  formatScore,
  plural,
  readDifference,
  rewardChange,
  termsOf,
  toToml,
} from "@trainwright/core";
import { type Db, loadStudy, viewStudy } from "@trainwright/db";
import { chart, codeBlock, plain, table } from "./markdown.ts";

const MAX_POINTS = 30;

export async function studyToml(db: Db, studyId: string): Promise<string> {
  const { name, settings, study, runs } = await loadStudy(db, studyId);
  return toToml({ ...settings, name, budgetUsd: runs[0]?.config.budgetUsd, study });
}

export async function studyRetrospective(db: Db, studyId: string): Promise<string> {
  const { name, status, seeds, arms, costUsd, warnings } = await viewStudy(db, studyId);
  const { runs } = await loadStudy(db, studyId);
  const shown = termsOf(runs.map(({ config }) => config));
  const results = arms.map((arm) => [
    arm.name + (arm.isControl ? " (control)" : ""),
    arm.bySeed.length,
    `${arm.from}–${arm.to}`,
    formatInterval({ mean: arm.reward, margin: arm.margin }) + (arm.isPartial ? " (partial)" : ""),
    formatInterval(arm.writtenTokens, 0),
  ]);
  const [first, ...others] = arms;
  const differences = others.flatMap((arm) => {
    if (!first?.terms || !arm.terms) return [];
    const [difference, { terms }] = [armDifference(first, arm), rewardChange(first.terms, arm.terms)];
    const parts = shown.map((term) => formatChange(terms[term], 3));
    return [[arm.name, formatInterval(difference), readDifference(difference) ?? "–", ...parts]];
  });
  const curves = arms.flatMap(({ name: arm, curve }) => {
    const points = curve.filter(({ step }) => (curve.length - step) % Math.ceil(curve.length / MAX_POINTS) === 0);
    return [
      `### ${plain(arm)}`,
      chart(
        "Mean reward",
        points.map(({ step, mean }) => ({ step, value: mean })),
      ),
    ];
  });
  const ofRuns = runs.map(({ id, arm: place, config: { seed }, status: state, notes }) => {
    const arm = arms[Number(place)];
    return [
      id,
      String(arm?.name),
      seed,
      state,
      formatScore(arm?.bySeed.find((each) => each.seed === seed)?.reward, 3),
      notes,
    ];
  });
  const blocks = [
    `# ${plain(name)}`,
    `Study \`${studyId}\` is ${status}. It has ${plural(arms.length, "arm")} of ${plural(seeds, "seed")}, and its cost is ${formatCost(costUsd)}.`,
    "## Arms",
    table(["Arm", "Seeds", "Steps", "Reward, with its 95% interval across seeds", "Tokens written"], results),
    ...warnings.map(plain),
    ...(differences.length > 0
      ? [
          `## Against ${plain(String(first?.name))}`,
          table(["Arm", "Difference, paired by seed", "Verdict", ...shown], differences),
        ]
      : []),
    "## Curves",
    ...curves,
    "## Runs",
    table(["Run", "Arm", "Seed", "Status", "Reward", "Notes"], ofRuns),
    "## Settings",
    codeBlock("toml", await studyToml(db, studyId)),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
