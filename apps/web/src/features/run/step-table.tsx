import { stepScoreName } from "@trainwright/core";
import Link from "next/link";
import type { Run } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { EvalScore } from "~/ui/score.tsx";
import { scoreColumn } from "~/ui/score-column.ts";
import { type Column, Table } from "~/ui/table.tsx";

export function StepTable({ run }: { run: Run }) {
  const columns: Column<Run["steps"][number]>[] = [
    {
      header: "Step",
      cell: ({ step }) => (
        <Link href={`/runs/${run.runId}/steps/${step}`} prefetch={false} className="link whitespace-nowrap">
          Step {step}
        </Link>
      ),
    },
    { header: "Episodes", isNumeric: true, isMinor: true, cell: (step) => step.episodes },
    scoreColumn("Reward", (step) => step.reward),
    { ...scoreColumn("Validation", (step) => step.validation), isMinor: true },
    { ...scoreColumn("Quality", (step) => step.quality), isMinor: true },
    { ...scoreColumn("Speed", (step) => step.speed), isMinor: true },
    {
      header: stepScoreName(run.config),
      isNumeric: true,
      cell: ({ post, postCutOff }) => <EvalScore score={post} cutOff={postCutOff} />,
    },
  ];
  return (
    <Card title="Steps">
      {run.steps.length === 0 ? (
        <p className="text-muted">None yet.</p>
      ) : (
        <Table columns={columns} rows={run.steps.toReversed()} keyOf={({ step }) => step} />
      )}
    </Card>
  );
}
