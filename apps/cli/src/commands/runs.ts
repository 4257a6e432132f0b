import { existsSync } from "node:fs";
import {
  forkOf,
  formatCost,
  formatScore,
  InputError,
  PRESETS,
  parseInput,
  parseToml,
  RunConfig,
} from "@trainwright/core";
import type { StepSummary } from "@trainwright/db";
import { tasksOfRun } from "@trainwright/tasks";
import { INTERRUPTED_EXIT_CODE, type OutputOptions, printResult, table } from "../output.ts";
import { readText } from "../read-files.ts";
import { type Connection, TRAINING_SERVICES, withApi } from "../with-api.ts";

interface LaunchOptions extends OutputOptions {
  steps?: number;
  seed?: number;
}

const SCORES = ["reward", "validation", "quality", "speed", "post"] as const;

function withOptions(settings: object, { steps, seed }: LaunchOptions, subject: string): RunConfig {
  const given = Object.entries({ steps, seed }).filter(([, value]) => value !== undefined);
  const config = parseInput(RunConfig, { ...settings, ...Object.fromEntries(given) }, subject);
  // Checked here too, so that a mistake is reported before the services take time to start.
  tasksOfRun(config);
  return config;
}

function readSettings(source: string): object {
  if (PRESETS.some((preset) => preset === source)) return { preset: source };
  if (!existsSync(source)) throw new InputError(`"${source}" is neither a preset (${PRESETS.join(", ")}) nor a file.`);
  const toml = parseToml(readText(source));
  if (!toml.ok) throw new InputError(`${source}: ${toml.errors.join("; ")}`);
  return toml.value;
}

export async function run(source: string, options: LaunchOptions): Promise<void> {
  const config = withOptions(readSettings(source), options, source);
  await withApi(TRAINING_SERVICES, async (connection) => {
    const { runId, warnings } = await connection.api.runs.launch({ config });
    for (const warning of warnings) console.error(`Warning: ${warning}`);
    await follow(connection, runId, options);
  });
}

export async function fork(parentId: string, options: LaunchOptions & { from?: number }): Promise<void> {
  await withApi(TRAINING_SERVICES, async (connection) => {
    const parent = await connection.api.runs.get({ runId: parentId });
    const config = withOptions(forkOf(parent.name, parent.config), options, "fork");
    const from = { runId: parentId, step: options.from ?? parent.stepsDone };
    await follow(connection, (await connection.api.runs.launch({ config, from })).runId, options);
  });
}

export async function resume(runId: string, options: OutputOptions): Promise<void> {
  await withApi(["data"], async (connection) => {
    if ((await connection.api.runs.get({ runId })).status === "completed") return follow(connection, runId, options);
    await connection.api.runs.resume({ runId });
    await withApi(TRAINING_SERVICES, (training) => follow(training, runId, options));
  });
}

export function transition(action: "pause" | "cancel") {
  return async (runId: string, options: OutputOptions): Promise<void> => {
    const result = await withApi(["data"], ({ api }) => api.runs[action]({ runId }));
    printResult(options, result, `Run ${runId} is ${result.status}.`);
  };
}

export async function list(options: OutputOptions): Promise<void> {
  const runs = await withApi(["data"], ({ api }) => api.runs.list());
  const rows = runs.map((each) => [
    each.runId,
    each.name,
    each.status,
    `${each.stepsDone} of ${each.stepsPlanned}`,
    formatScore(each.lastReward),
  ]);
  const text = table(["run", "name", "status", "steps", "reward"], rows);
  printResult(options, runs, runs.length > 0 ? text : "No runs yet. Launch one with: trainwright run nano");
}

async function follow({ api, changes }: Connection, runId: string, options: OutputOptions): Promise<void> {
  console.error(`Following run ${runId}`);
  let state = await api.runs.get({ runId });
  let shown = state.stepsDone;
  for await (const _ of changes(`run:${runId}`)) {
    state = await api.runs.get({ runId });
    for (const step of state.steps.slice(shown)) console.error(progressLine(step, state.config.steps));
    shown = state.steps.length;
    if (state.status !== "running") break;
  }
  if (state.status === "running") {
    // Interrupted. Left running, it would start again beside whatever is launched next.
    await api.runs.pause({ runId });
    state = await api.runs.get({ runId });
    process.exitCode = INTERRUPTED_EXIT_CODE;
  }

  const { status, pauseReason, costUsd, steps } = state;
  if (pauseReason) {
    console.error(`The run paused itself: ${pauseReason}`);
    process.exitCode = 1;
  }
  if (status === "paused") console.error(`Take it up again with: trainwright resume ${runId}`);
  const rows = steps.map((step) => [step.step, step.episodes, ...SCORES.map((score) => formatScore(step[score]))]);
  const summary = `Run ${runId} is ${status}. Cost: ${formatCost(costUsd)}`;
  const text = rows.length > 0 ? `${table(["step", "episodes", ...SCORES], rows)}\n${summary}` : summary;
  printResult(options, { runId, status, pauseReason, costUsd, steps }, text);
}

function progressLine(step: StepSummary, steps: number): string {
  const scores = SCORES.map((score) => `${score} ${formatScore(step[score])}`);
  return `step ${String(step.step).padStart(String(steps).length)} of ${steps}  ${scores.join("  ")}`;
}
