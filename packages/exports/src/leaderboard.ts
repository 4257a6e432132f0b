/** Leaderboards as tables that can be published. They name no run, and say what a reader needs to trust them. */
import {
  asCellText,
  type BoardFormat,
  formatCost,
  formatEpisodes,
  formatInterval,
  formatPlace,
  rowsOf,
} from "@trainwright/core";
import type { viewLeaderboards } from "@trainwright/db";
import { stringify } from "csv-stringify/sync";
import { plain, table } from "./markdown.ts";

type Board = Awaited<ReturnType<typeof viewLeaderboards>>[number];

function markdownOf(board: Board): string {
  const { title, tasks, baseModels, differences, whyUnranked, hasInstances } = board;
  const rows = rowsOf(board).map(({ entry, ...row }) => [
    formatPlace(row),
    row.agent,
    formatInterval({ mean: row.reward, margin: row.margin || null }, 2),
    ...tasks.map((task) => {
      const own = entry?.byTask.find((each) => each.task === task);
      return own ? formatInterval(own, 2) : "";
    }),
    ...(entry ? [formatEpisodes(entry), formatCost(entry.costUsd)] : ["", ""]),
  ]);
  const notes = [
    `Trainwright, on ${baseModels.join(", ")}.`,
    differences.length > 0 && `With ${differences.join("; ")}.`,
    hasInstances && "On each instance, 0 is the starting job's hidden score and 1 the solved job's.",
    "Each ± is a 95% interval, and rows whose intervals overlap are tied. Every installation draws its own hidden items.",
    whyUnranked,
  ];
  const head = ["Rank", "Agent", "Reward", ...tasks, "Episodes", "Cost"];
  return [`### ${plain(title)}`, table(head, rows), plain(notes.filter(Boolean).join(" "))].join("\n\n");
}

/** A row for each agent's whole reward, whose task is empty, and one for each of its tasks. */
function recordsOf(board: Board) {
  return rowsOf(board).flatMap(({ entry, agent, rank, reward, margin }) => {
    const shared = { board: [board.title, ...board.differences].join("; "), agent };
    const whole = { rank, reward, margin, episodes: entry?.episodes, costUsd: entry?.costUsd };
    return [
      { ...shared, ...whole },
      ...(entry?.byTask ?? []).map(({ task, mean, margin }) => ({ ...shared, task, reward: mean, margin })),
    ];
  });
}

export function publishedBoards(boards: Board[], format: BoardFormat): string {
  if (format === "markdown") return boards.map((board) => `${markdownOf(board)}\n`).join("\n");
  const columns = ["board", "agent", "task", "rank", "reward", "margin", "episodes", "costUsd"];
  return stringify(boards.flatMap(recordsOf), { header: true, columns, cast: { string: asCellText } });
}
