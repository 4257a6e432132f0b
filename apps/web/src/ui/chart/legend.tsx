import { cssColor, type Row, type Series } from "./series.ts";

type Look = Pick<Series<never>, "name" | "color" | "kind" | "dash">;

export function Swatch({ color, kind = "line", dash }: Omit<Look, "name">) {
  return (
    <svg aria-hidden width="18" height="10" className="shrink-0">
      {kind === "line" ? (
        <line x2="18" y1="5" y2="5" stroke={cssColor(color)} strokeWidth="2" strokeDasharray={dash} />
      ) : (
        <rect x="4" width="10" height="10" rx="2" fill={cssColor(color)} opacity={kind === "band" ? 0.25 : 1} />
      )}
    </svg>
  );
}

export function Legend({ series }: { series: Look[] }) {
  return (
    <ul aria-label="Legend" className="flex flex-wrap gap-x-3 gap-y-1 text-muted text-xs">
      {series.map((look) => (
        <li key={look.name} className="flex items-center gap-1">
          <Swatch {...look} /> {look.name}
        </li>
      ))}
    </ul>
  );
}

interface ReadoutProps {
  title: string;
  series: Look[];
  row: Row;
  format(value: number | null): string;
}

/** The values under the cursor, as they were measured: smoothing changes only the lines. */
export function Readout({ title, series, row, format }: ReadoutProps) {
  return (
    <div role="tooltip" className="max-w-64 rounded-md border bg-surface/95 px-2 py-1.5 text-xs shadow-sm">
      <p className="truncate font-medium">{title}</p>
      {series.map((look, index) => {
        const { value = null, high = null } = row.cells[index] ?? {};
        return (
          <p key={look.name} className="flex items-center gap-1 whitespace-nowrap">
            <Swatch {...look} />
            <span className="mr-auto truncate pr-2 text-muted">{look.name} </span>
            {format(value)}
            {high !== null && ` to ${format(high)}`}
          </p>
        );
      })}
    </div>
  );
}
