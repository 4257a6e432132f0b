import type { Confusion } from "@trainwright/core";
import clsx from "clsx";
import { Card } from "~/ui/card.tsx";
import { type Column, Table } from "~/ui/table.tsx";

export function ConfusionCard({ confusion: { labels, counts } }: { confusion: Confusion }) {
  const count = (right: number, given: number) => {
    const value = counts[right]?.[given] ?? 0;
    return (
      <span
        className={clsx(value === 0 ? "text-muted" : ["font-semibold", right === given ? "text-good" : "text-bad"])}
      >
        {value}
      </span>
    );
  };
  const columns: Column<number>[] = [
    { header: "Right label", cell: (right) => labels[right] },
    ...[...labels, "(no label)"].map((header, given) => ({
      header,
      isNumeric: true,
      cell: (right: number) => count(right, given),
    })),
  ];
  return (
    <Card title="Confusion matrix" aside="Each column is what the trained model said.">
      <Table columns={columns} rows={[...labels.keys()]} keyOf={(right) => right} />
    </Card>
  );
}
