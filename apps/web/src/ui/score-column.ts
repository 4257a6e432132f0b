import { formatScore } from "@trainwright/core";
import type { Column } from "./table.tsx";

export function scoreColumn<Row>(header: string, score: (row: Row) => number | null | undefined): Column<Row> {
  return { header, isNumeric: true, cell: (row) => formatScore(score(row)) };
}
