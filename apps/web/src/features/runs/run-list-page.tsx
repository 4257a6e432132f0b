"use client";
import { useQuery } from "@tanstack/react-query";
import { formatCost } from "@trainwright/core";
import { Plus } from "lucide-react";
import Link from "next/link";
import { Live } from "~/data/live.tsx";
import { type RunSummary, useTRPC } from "~/data/trpc.tsx";
import { StatusBadge } from "~/ui/badge.tsx";
import { ButtonLink } from "~/ui/button.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { scoreColumn } from "~/ui/score-column.ts";
import { type Column, Table } from "~/ui/table.tsx";

const launchTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const COLUMNS: Column<RunSummary>[] = [
  {
    header: "Run",
    cell: ({ runId, name }) => (
      <Link href={`/runs/${runId}`} className="link font-medium">
        {name}
      </Link>
    ),
  },
  { header: "Mode", cell: ({ mode }) => mode },
  { header: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
  {
    header: "Steps",
    isNumeric: true,
    cell: (run) => (run.stepsPlanned > 0 ? `${run.stepsDone} of ${run.stepsPlanned}` : "–"),
  },
  scoreColumn("Latest reward", (run) => run.lastReward),
  { header: "Cost", isNumeric: true, cell: (run) => formatCost(run.costUsd) },
  { header: "Launched", isNumeric: true, cell: (run) => launchTime.format(new Date(run.createdAt)) },
];

export function RunListPage() {
  const runs = useQuery(useTRPC().runs.list.queryOptions());
  return (
    <>
      <PageHeader title="Runs">
        <ButtonLink href="/tasks/new">Train a model for my task</ButtonLink>
        <ButtonLink href="/runs/new" variant="primary">
          <Plus /> New run
        </ButtonLink>
      </PageHeader>
      <Live topics={["runs"]} />
      <Loaded query={runs}>
        {(rows) => (
          <div className="rounded-lg border bg-surface px-4 py-2">
            {rows.length > 0 ? (
              <Table columns={COLUMNS} rows={rows} keyOf={(run) => run.runId} />
            ) : (
              <p className="py-10 text-center text-muted">No runs yet. A nano run takes a few minutes, and is free.</p>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
