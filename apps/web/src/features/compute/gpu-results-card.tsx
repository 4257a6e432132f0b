import { useQuery } from "@tanstack/react-query";
import { formatCost, formatDuration, formatScore, slowdownOf } from "@trainwright/core";
import Link from "next/link";
import { useTRPC } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { Empty } from "~/ui/empty.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { type Column, Table } from "~/ui/table.tsx";

export function GpuResultsCard() {
  const results = useQuery(useTRPC().compute.gpuResults.queryOptions());
  const rows = results.data ?? [];
  const columns: Column<(typeof rows)[number]>[] = [
    { header: "GPU", cell: ({ gpuType }) => gpuType },
    { header: "Base model", cell: ({ baseModel }) => baseModel },
    { header: "Trainer", isMinor: true, cell: ({ trainer }) => trainer },
    { header: "Task", isMinor: true, cell: ({ task }) => task },
    { header: "Training", isNumeric: true, isMinor: true, cell: ({ trainSeconds }) => formatDuration(trainSeconds) },
    {
      header: "Slowdown",
      isNumeric: true,
      isMinor: true,
      cell: (row) =>
        `${formatScore(
          slowdownOf(
            rows.filter(({ trainer }) => trainer === row.trainer),
            row.gpuType,
            row.baseModel,
          ),
        )}×`,
    },
    { header: "Whole job", isNumeric: true, cell: ({ jobSeconds }) => formatDuration(jobSeconds) },
    { header: "Cost", isNumeric: true, cell: ({ costUsd }) => formatCost(costUsd) },
  ];
  const launch = (
    <Link href="/compute/benchmark" className="link">
      Run a benchmark
    </Link>
  );
  return (
    <Card title="GPU benchmark" aside={launch}>
      <Loaded query={results}>
        {(all) =>
          all.length > 0 ? (
            <Table
              columns={columns}
              rows={all}
              keyOf={({ trainer, gpuType, baseModel }) => `${trainer} ${gpuType} ${baseModel}`}
            />
          ) : (
            <Empty>
              None yet. A benchmark puts the cheapest GPU type first, and keeps a slower one from costing the agent
              reward.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
