import { sum } from "@trainwright/core";
import { type ReactNode, useEffect, useRef, useState } from "react";
import {
  Area,
  CartesianGrid,
  ComposedChart,
  Line,
  type MouseHandlerDataParam,
  ReferenceArea,
  ReferenceLine,
  Tooltip,
  useActiveTooltipLabel,
  XAxis,
  YAxis,
} from "recharts";
import { Empty } from "../empty.tsx";
import { SCALES, type Scale, type StepAxis, stepTicks } from "./axes.ts";
import { Legend, Readout } from "./legend.tsx";
import { cssColor, type Row, rowsOf, type Series } from "./series.ts";

export interface StepChartProps<Point> {
  label: string;
  points: Point[];
  series: Series<NoInfer<Point>>[];
  axis: StepAxis;
  scale?: Scale;
  height?: number;
  /** Shown while there is nothing to draw. */
  empty?: string;
  hasLegend?: boolean;
  /** Recharts marks, drawn over the series. */
  children?: ReactNode;
}

export const MARK_TEXT = { fill: "var(--color-muted)", fontSize: 11 };
const AXIS = { stroke: "var(--color-line)", tick: MARK_TEXT, tickLine: false };
const MAX_DOTS = 60;

function extentOf<Point>(rows: Row[], series: Series<Point>[]): number[] {
  return rows.flatMap(({ cells }) => {
    const stacked = cells.filter((_, index) => series[index]?.kind === "stack").map(({ value }) => value ?? 0);
    const values = cells.flatMap(({ value, high }) => [value, high]).filter((value) => value !== null);
    return values.length > 0 && stacked.length > 0 ? [...values, sum(stacked)] : values;
  });
}

/** A move that is put off to the next frame would come after the click or release that follows it. */
const NONE_THROTTLED = [] as const;

export function StepChart<Point extends { x: number }>(props: StepChartProps<Point>) {
  const { label, series, axis, height = 220, empty = "Nothing yet.", hasLegend = series.length > 1 } = props;
  const scale: Scale = props.scale ?? SCALES.score;
  const [drag, setDrag] = useState<{ from: number; to: number } | null>(null);
  const rows = rowsOf(props.points, series, axis.smoothing ?? 0).filter(({ x }) => x >= axis.min && x <= axis.max);
  const values = extentOf(rows, series);
  if (values.length === 0) return <Empty height={height}>{empty}</Empty>;
  const ticks = scale.ticks(Math.min(...values), Math.max(...values));

  function release({ activeLabel }: MouseHandlerDataParam): void {
    setDrag(null);
    if (!drag) return;
    const to = Number(activeLabel ?? drag.to);
    if (drag.from === to) axis.onOpen?.(to);
    else axis.onZoom?.(Math.min(drag.from, to), Math.max(drag.from, to));
  }

  return (
    <figure className="flex select-none flex-col gap-2">
      <ComposedChart
        responsive
        aria-label={label}
        data={rows}
        syncId={axis.cursor}
        syncMethod="value"
        throttledEvents={NONE_THROTTLED}
        style={{ width: "100%", height, cursor: axis.onOpen && "pointer" }}
        margin={{ top: 14, right: 12, bottom: 0, left: 0 }}
        onMouseDown={({ activeLabel: x }) => x !== undefined && setDrag({ from: Number(x), to: Number(x) })}
        onMouseMove={({ activeLabel: x }) => drag && x !== undefined && setDrag({ ...drag, to: Number(x) })}
        onMouseUp={release}
        onMouseLeave={() => setDrag(null)}
      >
        <CartesianGrid stroke="var(--color-line)" vertical={false} />
        <XAxis
          {...AXIS}
          dataKey="x"
          type="number"
          height={22}
          domain={[axis.min, axis.max]}
          ticks={stepTicks(axis)}
          tickFormatter={axis.tickOf}
          padding={{ left: 8, right: 4 }}
        />
        <YAxis
          {...AXIS}
          width={Math.max(44, ...ticks.map((tick) => 8 + 7 * scale.tick(tick).length))}
          axisLine={false}
          scale={scale.isLog ? "log" : "linear"}
          domain={[Math.min(...ticks, ...values), Math.max(...ticks, ...values)]}
          ticks={ticks}
          tickFormatter={scale.tick}
        />
        {series.map((each, index) => drawSeries(each, index, rows, axis))}
        {axis.min < 0 && axis.max > 0 && (
          <ReferenceLine
            x={0}
            stroke="var(--color-muted)"
            label={{ ...MARK_TEXT, value: "parent | fork", position: "top" }}
          />
        )}
        {props.children}
        {drag && axis.onZoom && (
          <ReferenceArea x1={drag.from} x2={drag.to} fill="var(--color-accent)" fillOpacity={0.1} />
        )}
        <Tooltip
          cursor={{ stroke: "var(--color-muted)" }}
          isAnimationActive={false}
          filterNull={false}
          content={({ label: x }) => {
            const row = rows.find((each) => each.x === Number(x));
            const title = axis.titleOf?.(Number(x)) ?? `Step ${x}`;
            return row && <Readout title={title} series={series} row={row} format={scale.format} />;
          }}
        />
        {axis.onOpen && <OpenOnEnter onOpen={axis.onOpen} />}
      </ComposedChart>
      {hasLegend && <Legend series={series.filter(({ isUnlisted }) => !isUnlisted)} />}
    </figure>
  );
}

function drawSeries<Point>(series: Series<Point>, index: number, rows: Row[], axis: StepAxis): ReactNode {
  const { name, kind = "line", dash, isReference, isSparse } = series;
  const color = cssColor(series.color);
  const at = (key: keyof Row["cells"][number]) => (row: Row | undefined) => row?.cells[index]?.[key] ?? null;
  const [low, high] = [at("smoothValue"), at("smoothHigh")];
  const common = { name, isAnimationActive: false };
  // A point between two gaps has no line, so it keeps its dot however many points there are.
  const hasDot = (place: number) => {
    const isAlone = low(rows[place - 1]) === null && low(rows[place + 1]) === null;
    return low(rows[place]) !== null && (isAlone || (kind === "line" && !isReference && rows.length <= MAX_DOTS));
  };
  const drawDot = ({ cx, cy, index: place }: { cx?: number; cy?: number; index: number }) =>
    hasDot(place) ? <circle key={place} data-series={name} cx={cx} cy={cy} r={2.5} fill={color} /> : <g key={place} />;
  const dot = rows.some((_, place) => hasDot(place)) && drawDot;

  if (kind === "band") {
    const range = (row: Row) => (low(row) === null ? null : [low(row), high(row)]);
    return (
      <Area key={name} {...common} dataKey={range} stroke="none" fill={color} fillOpacity={0.14} activeDot={false} />
    );
  }
  if (kind !== "line") {
    const look = { stroke: "none", fill: color, fillOpacity: 1, activeDot: false, dot };
    return <Area key={name} {...common} {...look} dataKey={low} stackId={kind === "stack" ? "all" : undefined} />;
  }
  const line = { ...common, stroke: color, strokeDasharray: dash };
  return [
    axis.smoothing && !isReference && !isSparse ? (
      <Line key={`${name} raw`} {...line} dataKey={at("value")} strokeOpacity={0.25} dot={false} activeDot={false} />
    ) : null,
    <Line key={name} {...line} dataKey={low} strokeWidth={isReference ? 1.5 : 2} dot={dot} activeDot={!isReference} />,
  ];
}

/** The arrow keys move a focused chart's cursor. This makes Enter do what a click does. */
function OpenOnEnter({ onOpen }: { onOpen(x: number): void }) {
  const [x, anchor] = [useActiveTooltipLabel(), useRef<SVGGElement>(null)];
  useEffect(() => {
    const chart = anchor.current?.ownerSVGElement;
    const open = ({ key }: KeyboardEvent) => key === "Enter" && x !== undefined && onOpen(Number(x));
    chart?.addEventListener("keydown", open);
    return () => chart?.removeEventListener("keydown", open);
  }, [x, onOpen, anchor]);
  return <g ref={anchor} />;
}
