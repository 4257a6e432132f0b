/** A run's story in Markdown, made from its stored results and its notes. */

import {
  bestOf,
  COST_KINDS,
  comparisonWarnings,
  firstAndLast,
  formatChange,
  formatCost,
  formatHabit,
  formatHeldOut,
  formatNumber,
  formatScore,
  formatShare,
  gainParts,
  habitChanges,
  mean,
  modeOf,
  playbookText,
  plural,
  RunConfig,
  rewardChange,
  settingsDiff,
  stepScoreName,
  sum,
  termsOf,
  toToml,
  usesPlaybook,
} from "@trainwright/core";
import {
  countFailures,
  type Db,
  type StepPoint,
  stretchOf,
  viewCosts,
  viewCurves,
  viewImitation,
  viewJob,
  viewPlaybooks,
  viewRun,
  viewSide,
  viewSummary,
} from "@trainwright/db";
import { loadFamilies } from "@trainwright/tasks";
import { chart, codeBlock, plain, table } from "./markdown.ts";
import { partsOf, scoresOf } from "./result.ts";

type Run = Awaited<ReturnType<typeof viewRun>>;

const MAX_ROWS = 30;

export async function retrospective(db: Db, runId: string): Promise<string> {
  const run = await viewRun(db, runId);
  const steps = (await viewCurves(db, runId, await loadFamilies(db))).steps.filter((step) => step.runId === runId);
  const result = run.result && (await viewJob(db, run.result.jobId));
  const sections = {
    Notes: run.notes.trim() ? [codeBlock("text", run.notes)] : [],
    "In short": result ? [] : [plain((await viewSummary(db, runId)).join(" "))],
    Result: result ? [scoresOf(result), partsOf(result)] : [],
    Playbook: usesPlaybook(run.config) ? await playbook(db, runId) : [],
    Curves: curves(run, steps),
    "What moved": await whatMoved(db, run),
    ...(modeOf(run.config).playsTasks
      ? { Failures: await failures(db, runId) }
      : { Imitation: await imitation(db, runId) }),
    Cost: await cost(db, run),
    Settings: settings(run),
  };
  const facts = [
    `Run \`${runId}\` is ${run.status}, after ${run.stepsDone} of ${plural(run.config.steps, "step")}.`,
    `Its agent is ${plain(run.config.agent.model)}, in mode ${run.config.mode}.`,
    run.forkedFrom && `It was forked from checkpoint ${run.forkedFrom.step} of run \`${run.forkedFrom.runId}\`.`,
    run.codeVersion && `It began on version ${plain(run.codeVersion)}.`,
  ];
  const body = Object.entries(sections).flatMap(([title, blocks]) =>
    blocks.some(Boolean) ? [`## ${title}`, ...blocks] : [],
  );
  return `${[`# ${plain(run.name)}`, facts.filter(Boolean).join(" "), ...body].filter(Boolean).join("\n\n")}\n`;
}

async function playbook(db: Db, runId: string): Promise<string[]> {
  const { checkpoints, revisions } = await viewPlaybooks(db, runId);
  const text = playbookText(checkpoints.at(-1)?.lines ?? []);
  const rows = revisions.map(({ step, summary }) => [step, summary]);
  return [text ? codeBlock("markdown", text) : "It is empty.", rows.length > 0 ? table(["Step", "Edits"], rows) : ""];
}

function curves({ heldOut, config }: Run, steps: StepPoint[]): string[] {
  if (steps.length === 0) return [];
  const score = stepScoreName(config);
  const width = Math.ceil(steps.length / MAX_ROWS);
  const spans = steps
    .filter((_, index) => index % width === 0)
    .map((_, index) => steps.slice(index * width, (index + 1) * width));
  const means = (value: (step: StepPoint) => number | null) =>
    spans.map((span) => ({ step: Number(span.at(-1)?.step), value: mean(span.map(value)) }));
  const rows = spans.map((span) => [
    [...new Set([span[0]?.step, span.at(-1)?.step])].join("–"),
    ...(["reward", "post", "baseline", "idleReward"] as const).map((key) =>
      formatScore(mean(span.map((step) => step[key]))),
    ),
    formatShare(mean(span.map((step) => step.postCutOff))),
    `${sum(span.map((step) => step.validJobs))} of ${sum(span.map((step) => step.scored))}`,
  ]);
  const best = bestOf(heldOut);
  const heldOutRows = heldOut.map((result) => [
    result.checkpoint,
    formatHeldOut(result) + (result === best ? " (best)" : ""),
  ]);
  return [
    chart(
      "Reward",
      means((step) => step.reward),
    ),
    chart(
      score,
      means((step) => step.post),
    ),
    table(["Step", "Reward", score, "Baseline", "Teaching nothing earns", "Answers cut off", "Valid jobs"], rows),
    heldOutRows.length > 0 ? table(["Checkpoint", "Held-out reward"], heldOutRows) : "",
  ];
}

async function whatMoved(db: Db, run: Run): Promise<string[]> {
  if (run.stepsDone < 2) return [];
  const [opening, closing] = firstAndLast(run);
  const [first, last] = [await viewSide(db, opening), await viewSide(db, closing)];
  const [early, late] = [await stretchOf(db, opening), await stretchOf(db, closing)];
  if (!first.whole || !last.whole || !early || !late) return [];
  const [before, after] = [first.whole, last.whole];
  const { terms, change } = rewardChange(before.terms, after.terms);
  const head = [first, last].map(({ from, to }) => (from === to ? `Step ${to}` : `Steps ${from}–${to}`));
  const reward = [
    ...termsOf([run.config]).map((term) => [
      term,
      formatScore(before.terms[term], 3),
      formatScore(after.terms[term], 3),
      formatChange(terms[term], 3),
    ]),
    ["reward", formatScore(before.reward, 3), formatScore(after.reward, 3), formatChange(change, 3)],
  ];
  const habits = habitChanges(early, late).map((habit) => [
    `Of ${habit.after.among}, those that ${habit.after.did}`,
    formatHabit(habit.before),
    formatHabit(habit.after),
  ]);
  const rates = [
    "Median learning rate of valid jobs",
    formatNumber(early.learningRate),
    formatNumber(late.learningRate),
  ];
  return [
    table(["Adds to the reward", ...head, "Change"], reward),
    table(
      ["The change came from", "By"],
      gainParts(early, late, 3).map(({ source, text }) => [source, text]),
    ),
    ...comparisonWarnings([first, last]).map(plain),
    table(["Strategy", ...head], [...habits, rates]),
  ];
}

async function failures(db: Db, runId: string): Promise<string[]> {
  const counts = await countFailures(db, { runId });
  const errored = await db.episode.count({ where: { runId, status: "errored" } });
  const rows = counts.map(({ failure, episodes, lastStep }) => [failure, episodes, lastStep ?? "–"]);
  return [
    rows.length > 0 ? table(["Cause", "Episodes", "Last step"], rows) : "No attempt was refused, and no job crashed.",
    errored > 0 ? `${plural(errored, "episode")} errored through no fault of the agent's, and count in no mean.` : "",
  ];
}

async function imitation(db: Db, runId: string): Promise<string[]> {
  const { tasks, steps } = await viewImitation(db, runId);
  const rows = tasks.map(({ task, episodes, reward }) => [task, episodes, formatScore(reward)]);
  const losses = steps.map(({ step, loss }) => ({ step, value: loss }));
  return [table(["Task", "Episodes", "Mean reward"], rows), chart("Loss", losses)];
}

async function cost(db: Db, { runId, costUsd }: Run): Promise<string[]> {
  const rows = (await viewCosts(db, runId)).kinds.map(({ kind, inputTokens, outputTokens, seconds, costUsd }) => [
    COST_KINDS[kind],
    kind === "llm" || kind === "update"
      ? plural(inputTokens + outputTokens, "token")
      : plural(Math.round(seconds), "second"),
    formatCost(costUsd),
  ]);
  return [table(["Kind", "Amount", "Cost"], [...rows, ["Total", "", formatCost(costUsd)]])];
}

function settings({ config }: Run): string[] {
  const { preset, mode, tasks } = config;
  const { seeksModel, pinsGpus } = modeOf(config);
  const defaults = RunConfig.parse(seeksModel || pinsGpus ? { preset, mode, tasks } : { preset });
  const short = (text: string | null) => (text === null ? "–" : text.length > 60 ? `${text.slice(0, 60)}…` : text);
  const rows = settingsDiff([config, defaults]).map(({ path, values }) => [path, ...values.map(short)]);
  return [
    rows.length > 0
      ? table(["Setting", "This run", `Preset ${preset}`], rows)
      : `All are those of the preset ${preset}.`,
    codeBlock("toml", toToml(config)),
  ];
}
