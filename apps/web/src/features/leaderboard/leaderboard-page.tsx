"use client";
import { useQuery } from "@tanstack/react-query";
import { formatCost, formatScore, formatShare } from "@trainwright/core";
import { Plus } from "lucide-react";
import Link from "next/link";
import { Live } from "~/data/live.tsx";
import { type Board, useTRPC } from "~/data/trpc.tsx";
import { ButtonLink } from "~/ui/button.tsx";
import { Card } from "~/ui/card.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { scoreColumn } from "~/ui/score-column.ts";
import { type Column, Table } from "~/ui/table.tsx";

type Entry = Board["entries"][number];

export function LeaderboardPage() {
  const boards = useQuery(useTRPC().leaderboards.queryOptions());
  return (
    <>
      <PageHeader title="Leaderboard">
        <ButtonLink href="/runs/new?mode=evaluate" variant="primary">
          <Plus /> Evaluate an agent
        </ButtonLink>
      </PageHeader>
      <p className="text-muted">
        Finished evaluations share a board when their tasks, base models and reward are the same. To enter a checkpoint,
        choose Evaluate on its run or its step.
      </p>
      <Live topics={["runs"]} />
      <Loaded query={boards}>
        {(all) =>
          all.length === 0 ? (
            <p className="rounded-lg border bg-surface py-10 text-center text-muted">No evaluations yet.</p>
          ) : (
            all.map((board) => <BoardCard key={board.entries[0]?.runId} board={board} />)
          )
        }
      </Loaded>
    </>
  );
}

function BoardCard({ board: { tasks, baseModels, entries } }: { board: Board }) {
  const columns: Column<Entry>[] = [
    { header: "Rank", cell: (entry) => entries.indexOf(entry) + 1 },
    {
      header: "Agent",
      cell: ({ runId, agent }) => (
        <Link href={`/runs/${runId}`} className="link font-medium">
          {agent}
        </Link>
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
    { header: "Valid jobs", isNumeric: true, cell: ({ validShare }) => formatShare(validShare) },
    scoreColumn("Uplift of trained jobs", ({ uplift }) => uplift),
    { header: "Episodes", isNumeric: true, cell: ({ episodes }) => episodes },
    { header: "Cost", isNumeric: true, cell: ({ costUsd }) => formatCost(costUsd) },
  ];
  return (
    <Card title={tasks.join(", ")} aside={`on ${baseModels.join(", ")}`}>
      <Table columns={columns} rows={entries} keyOf={({ runId }) => runId} />
    </Card>
  );
}
