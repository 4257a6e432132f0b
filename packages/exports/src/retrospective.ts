/** A run's story in Markdown, made from its stored results and its notes. */

import {
  bestOf,
  COST_KINDS,
  comparisonWarnings,
  firstAndLast,
  formatChange,
  formatCost,
  formatHeldOut,
  formatNumber,
  formatScore,
  formatShare,
  mean,
  modeOf,
  playbookText,
  plural,
  RunConfig,
  rewardChange,
  settingsDiff,
  stepScoreName,
  sum,
  TERMS,
  toToml,
  usesPlaybook,
} from "@trainwright/core";
import {
  countFailures,
  type Db,
  type StepPoint,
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
    "What moved": await whatMoved(db, run, steps),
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
    formatShare(shareOf(span, "valid", "started")),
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

type Count = "started" | "valid" | "beatBaseline";

function shareOf(steps: StepPoint[], part: Count | ((step: StepPoint) => number), whole: Count): number {
  const counts = steps.map((step) => (typeof part === "string" ? step[part] : part(step)));
  return sum(counts) / sum(steps.map((step) => step[whole]));
}

async function whatMoved(db: Db, run: Run, steps: StepPoint[]): Promise<string[]> {
  if (run.stepsDone < 2) return [];
  const [opening, closing] = firstAndLast(run);
  const [first, last] = [await viewSide(db, opening), await viewSide(db, closing)];
  if (!first.whole || !last.whole) return [];
  const [before, after] = [first.whole, last.whole];
  const { terms, change } = rewardChange(before.terms, after.terms);
  const head = [first, last].map(({ from, to }) => (from === to ? `Step ${to}` : `Steps ${from}–${to}`));
  const reward = [
    ...TERMS.map((term) => [
      term,
      formatScore(before.terms[term], 3),
      formatScore(after.terms[term], 3),
      formatChange(terms[term], 3),
    ]),
    ["reward", formatScore(before.reward, 3), formatScore(after.reward, 3), formatChange(change, 3)],
  ];

  const habit = (label: string, text: (some: StepPoint[]) => string) => [
    label,
    text(steps.slice(0, opening.to)),
    text(steps.slice(-opening.to)),
  ];
  const chosen = (kind: "baseModels" | "primeRlKeys", label: (name: string) => string) =>
    [...new Set(steps.flatMap((step) => Object.keys(step[kind])))].map((name) =>
      habit(label(name), (some) => formatShare(shareOf(some, (step) => step[kind][name] ?? 0, "valid"))),
    );
  const habits = [
    habit("Episodes with a valid job", (some) => formatShare(shareOf(some, "valid", "started"))),
    habit("Episodes that beat the baseline", (some) => formatShare(shareOf(some, "beatBaseline", "started"))),
    habit("Episodes that read the baselines", (some) => formatShare(mean(some.map((step) => step.usedBaselines)))),
    habit("Attempts", (some) => formatScore(mean(some.map((step) => step.attempts)))),
    habit("Median learning rate", (some) => formatNumber(mean(some.map((step) => step.learningRates?.[1] ?? null)))),
    ...chosen("baseModels", (name) => `Jobs on ${name}`),
    ...chosen("primeRlKeys", (name) => `Jobs that set ${name}`),
  ];
  return [
    table(["Adds to the reward", ...head, "Change"], reward),
    ...comparisonWarnings([first, last]).map(plain),
    table(["Strategy", ...head], habits),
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
