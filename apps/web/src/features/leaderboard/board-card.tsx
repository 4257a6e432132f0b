import { useMutation } from "@tanstack/react-query";
import {
  type BoardFormat,
  formatCost,
  formatEpisodes,
  formatPlace,
  formatScore,
  formatShare,
  rowsOf,
  shortTaskName,
} from "@trainwright/core";
import Link from "next/link";
import { type Board, useTRPCClient } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { Menu, MenuItem } from "~/ui/menu.tsx";
import { Notice } from "~/ui/notice.tsx";
import { saveFile } from "~/ui/save-file.ts";
import { scoreColumn } from "~/ui/score-column.ts";
import { type Column, Table } from "~/ui/table.tsx";
import { HeadToHead } from "./head-to-head.tsx";

type Row = ReturnType<typeof rowsOf<Board["entries"][number]>>[number];

function Name({ agent, entry }: Row) {
  if (!entry) return <span className="text-muted">{agent}</span>;
  const { checkpoint } = entry;
  return checkpoint?.runId ? (
    <Link href={`/runs/${checkpoint.runId}`} className="link font-medium">
      {agent}
    </Link>
  ) : (
    <span className="font-medium">{agent}</span>
  );
}

const taskColumn = (task: string): Column<Row> => ({
  header: shortTaskName(task),
  isNumeric: true,
  cell({ entry }) {
    const own = entry?.byTask.find((each) => each.task === task);
    return (
      own && (
        <>
          {formatScore(own.mean)} <span className="block text-muted text-xs">± {formatScore(own.margin)}</span>
        </>
      )
    );
  },
});

function ExportBoard({ runId }: { runId: string | undefined }) {
  const client = useTRPCClient();
  const { mutate: save, error } = useMutation({
    mutationFn: async (format: BoardFormat) =>
      saveFile(
        `leaderboard.${format === "csv" ? "csv" : "md"}`,
        await client.leaderboardTable.query({ format, runId }),
      ),
  });
  return (
    <>
      {error && <span className="text-bad">{error.message}</span>}
      <Menu label="Export">
        <MenuItem onSelect={() => save("markdown")}>Table, as Markdown</MenuItem>
        <MenuItem onSelect={() => save("csv")}>Table, as CSV</MenuItem>
      </Menu>
    </>
  );
}

/** On an instance the uplift is the reward again, and the kinds of task say more. */
const columnsOf = ({ hasInstances, tasks }: Board): Column<Row>[] => [
  { header: "Rank", cell: (row) => <span className="whitespace-nowrap">{formatPlace(row)}</span> },
  {
    header: "Agent",
    cell: (row) => (
      <>
        <Name {...row} />
        {row.tiedWith.length > 0 && (
          <span className="line-clamp-2 text-muted text-xs">Tied with: {row.tiedWith.join("; ")}</span>
        )}
      </>
    ),
  },
  {
    header: "Reward (95% interval)",
    isNumeric: true,
    cell: ({ reward, margin }) => (
      <>
        <strong>{formatScore(reward)}</strong> <span className="text-muted">± {formatScore(margin)}</span>
      </>
    ),
  },
  { header: "Cost", isNumeric: true, cell: ({ entry }) => entry && formatCost(entry.costUsd) },
  ...(hasInstances ? tasks.map(taskColumn) : [scoreColumn<Row>("Uplift of trained jobs", ({ uplift }) => uplift)]),
  { header: "Valid jobs", isNumeric: true, cell: ({ entry }) => entry && formatShare(entry.validShare) },
  { header: "Episodes", isNumeric: true, cell: ({ entry }) => entry && formatEpisodes(entry) },
  {
    header: "Run",
    cell: ({ entry }) =>
      entry && (
        <Link href={`/runs/${entry.runId}`} className="link">
          {entry.runName}
        </Link>
      ),
  },
];

export function BoardCard({ board }: { board: Board }) {
  const { title, differences, baseModels, suite, baselines, isOutside, whyUnranked } = board;
  return (
    <Card
      title={differences.length > 0 ? `${title}, with ${differences.join("; ")}` : title}
      aside={
        <>
          on {baseModels.join(", ")} <ExportBoard runId={board.entries[0]?.runId} />
        </>
      }
    >
      {whyUnranked && <Notice tone="warn">{whyUnranked}</Notice>}
      <Table columns={columnsOf(board)} rows={rowsOf(board)} keyOf={({ entry, agent }) => entry?.runId ?? agent} />
      {suite && baselines.length < 2 && (
        <p className="text-muted text-xs">The reference job's row comes once all of its repeats are trained.</p>
      )}
      {board.hasInstances && board.entries.length > 1 && <HeadToHead entries={board.entries} />}
      {isOutside && (
        <p className="text-muted text-xs">
          An agent that plays from outside may be able to read this machine's disk, and remembers its earlier episodes.
          So such agents are ranked apart.
        </p>
      )}
    </Card>
  );
}
