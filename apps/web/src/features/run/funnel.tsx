import { FUNNEL, type Funnel, formatShare } from "@trainwright/core";
import { type ChartColor, cssColor } from "~/ui/chart/series.ts";

const COLORS: Record<keyof Funnel, ChartColor> = {
  started: "stage-1",
  submitted: "stage-2",
  valid: "stage-3",
  trained: "stage-4",
  beatBaseline: "hidden",
};

export const STAGES = (Object.keys(FUNNEL) as (keyof Funnel)[]).map((key) => ({
  key,
  name: FUNNEL[key],
  color: COLORS[key],
}));

export function FunnelBars({ countOf }: { countOf(stage: keyof Funnel): number }) {
  return (
    <ol className="flex flex-col gap-2">
      {STAGES.map(({ key, name, color }) => {
        const share = countOf(key) / countOf("started");
        return (
          <li key={key} className="grid grid-cols-[8rem_minmax(0,1fr)_3rem_2.5rem] items-center gap-2">
            {name}
            <span className="h-4 rounded-sm" style={{ width: `${100 * share || 0}%`, background: cssColor(color) }} />
            <span className="text-right font-medium"> {countOf(key).toLocaleString("en")} </span>
            <span className="text-right text-muted text-xs">{formatShare(share)}</span>
          </li>
        );
      })}
    </ol>
  );
}
