/** Suites, evaluations on them, and the leaderboard. */
import type { Api } from "@trainwright/api";
import {
  type BoardFormat,
  describePairs,
  forkOf,
  formatChange,
  formatCost,
  formatEpisodes,
  formatPlace,
  formatScore,
  formatShare,
  InputError,
  inSuite,
  listSuites,
  overlay,
  rowsOf,
  type SuiteName,
  shortTaskName,
} from "@trainwright/core";
import { follow, printRun } from "../follow.ts";
import { type OutputOptions, printResult, table } from "../output.ts";
import { readToml } from "../read-files.ts";
import { withApi } from "../with-api.ts";
import { type LaunchOptions, launched, withOptions } from "./runs.ts";

type Board = Awaited<ReturnType<Api["leaderboards"]>>[number];

interface EvaluateOptions extends LaunchOptions {
  suite: SuiteName;
  checkpoint?: string;
  config?: string;
}

export function list(options: OutputOptions): void {
  const suites = listSuites();
  const texts = suites.map(({ name, version, description, tasks, baseModels, repeats }) =>
    [
      `${name}, version ${version}: ${description}`,
      `  ${tasks.join(", ")}`,
      `  ${repeats} times each, on ${baseModels.join(" or ")}`,
    ].join("\n"),
  );
  printResult(options, suites, texts.join("\n"));
}

function boardText(board: Board): string {
  const { title, differences, baseModels, whyUnranked, hasInstances } = board;
  // On an instance the uplift is the reward again, and the kinds of task say more.
  const details = hasInstances ? board.tasks.map(shortTaskName) : ["uplift"];
  const rows = rowsOf(board).map(({ entry, ...row }) => [
    formatPlace(row),
    row.agent,
    `${formatScore(row.reward)} ± ${formatScore(row.margin)}`,
    entry ? formatShare(entry.validShare) : "",
    ...(hasInstances
      ? board.tasks.map((task) => (entry ? formatScore(entry.byTask.find((each) => each.task === task)?.mean) : ""))
      : [formatScore(row.uplift)]),
    ...(entry ? [formatEpisodes(entry), formatCost(entry.costUsd), entry.runId] : ["", "", ""]),
  ]);
  const head = ["rank", "agent", "reward (95%)", "valid jobs", ...details, "episodes", "cost", "run"];
  const heading = [
    `${title}, on ${baseModels.join(", ")}`,
    ...(differences.length > 0 ? [`With ${differences.join("; ")}`] : []),
  ];
  return [...heading, table(head, rows), whyUnranked ?? []].flat().join("\n");
}

export async function leaderboard({ format, ...options }: OutputOptions & { format?: BoardFormat }): Promise<void> {
  if (format && options.json) throw new InputError("Give --format or --json, but not both.");
  await withApi(["data"], async ({ api }) => {
    if (format) return printResult(options, null, (await api.leaderboardTable({ format })).trimEnd());
    const boards = await api.leaderboards();
    const text = boards.map(boardText).join("\n\n");
    printResult(options, boards, text || "No evaluations yet. Make one with: trainwright evaluate --suite hard AGENT");
  });
}

export async function compare(first: string, second: string, options: OutputOptions): Promise<void> {
  const pairs = await withApi(["data"], ({ api }) => api.compare.instances({ first, second }));
  const rows = pairs.instances.map((pair) => [
    pair.task,
    String(pair.instance),
    ...[pair.first, pair.second].map(({ reward }) => formatScore(reward)),
    formatChange(pair.difference),
  ]);
  const head = ["task", "instance", pairs.first.name, pairs.second.name, "difference"];
  printResult(options, pairs, `${table(head, rows)}\n${describePairs(pairs)}`);
}

async function checkpointOf(api: Api, checkpoint: string) {
  const [, runId, step] = checkpoint.match(/^([^:]+)(?::(\d+))?$/) ?? [];
  if (!runId) throw new InputError("--checkpoint takes RUN, or RUN:STEP with a whole number.");
  const { config, name, lastCheckpoint } = await api.runs.get({ runId });
  const from = { runId, step: step === undefined ? (lastCheckpoint ?? 0) : Number(step) };
  return { from, config: forkOf(name, config, "evaluate") };
}

export async function evaluate(agent: string | undefined, options: EvaluateOptions): Promise<void> {
  const { suite, checkpoint } = options;
  if (!agent === !checkpoint) throw new InputError("Name an agent, or give --checkpoint, but not both.");
  await withApi(["data"], async ({ api }) => {
    const parent = checkpoint ? await checkpointOf(api, checkpoint) : undefined;
    const settings = overlay(inSuite(suite, parent?.config ?? {}), readToml(options.config));
    await launched(
      withOptions(settings, { ...options, agent }, "evaluate"),
      parent?.from,
      async (connection, runId) => {
        const run = await follow(connection, runId);
        const board = (await api.leaderboards()).find(({ entries }) => entries.some((entry) => entry.runId === runId));
        const {
          reward = null,
          margin = null,
          rank = null,
        } = board?.entries.find((entry) => entry.runId === runId) ?? {};
        printRun(run, options, { reward, margin, rank });
        if (board && !options.json) printResult(options, board, boardText(board));
      },
    );
  });
}
