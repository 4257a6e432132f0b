import clsx from "clsx";
import type { ReactNode } from "react";

export interface Column<Row> {
  header: string;
  cell(row: Row): ReactNode;
  isNumeric?: boolean;
}

interface TableProps<Row> {
  columns: Column<Row>[];
  rows: readonly Row[];
  keyOf(row: Row): string | number;
}

export function Table<Row>({ columns, rows, keyOf }: TableProps<Row>) {
  const cellClass = ({ isNumeric }: Column<Row>) => clsx("px-2 py-1.5", isNumeric ? "text-right" : "text-left");
  return (
    <div className="-mx-2 overflow-x-auto">
      <table className="w-full">
        <thead className="whitespace-nowrap text-muted text-xs">
          <tr>
            {columns.map((column) => (
              <th key={column.header} scope="col" className={clsx(cellClass(column), "font-medium")}>
                {column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} className="border-t hover:bg-sunken/60">
              {columns.map((column) => (
                <td key={column.header} className={cellClass(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
