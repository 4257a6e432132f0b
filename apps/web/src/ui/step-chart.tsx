import { formatScore } from "@trainwright/core";
import { CartesianGrid, Line, LineChart, Tooltip, XAxis, YAxis } from "recharts";

export interface Series<Point> {
  name: string;
  /** A colour of the theme. */
  color: "accent" | "muted" | "validation" | "quality" | "speed";
  value(point: Point): number | null;
  /** Measured only now and then, so a dashed line joins its points across the gaps. */
  isSparse?: boolean;
}

interface StepChartProps<Point> {
  label: string;
  points: Point[];
  series: Series<Point>[];
  /** The axis runs this far from the start, so that the curve grows into it. */
  lastStep: number;
  height: number;
  onOpenStep?(step: number): void;
}

const AXIS = { stroke: "var(--color-line)", tick: { fill: "var(--color-muted)", fontSize: 11 }, tickLine: false };
const TOOLTIP = { background: "var(--color-surface)", borderColor: "var(--color-line)", borderRadius: 6, fontSize: 12 };
const MAX_DOTS = 100;
const cssColor = (color: string) => `var(--color-${color})`;

function stepTicks(lastStep: number): number[] {
  const gap = [1, 2, 5, 10, 20, 50, 100, 200, 500].find((each) => lastStep / each <= 12) ?? 1000;
  return [...new Set([1, ...Array.from({ length: Math.floor(lastStep / gap) }, (_, index) => (index + 1) * gap)])];
}

/** Scores against the step. A missing score leaves a gap. */
export function StepChart<Point extends { step: number }>(props: StepChartProps<Point>) {
  const { label, points, series, lastStep, height, onOpenStep } = props;
  return (
    <LineChart
      responsive
      aria-label={label}
      data={points}
      style={{ width: "100%", height, cursor: onOpenStep && "pointer" }}
      margin={{ top: 8, right: 12, bottom: 0, left: 0 }}
      onClick={({ activeLabel }) => activeLabel !== undefined && onOpenStep?.(Number(activeLabel))}
    >
      <CartesianGrid stroke="var(--color-line)" vertical={false} />
      <XAxis
        {...AXIS}
        dataKey="step"
        type="number"
        domain={[1, lastStep]}
        ticks={stepTicks(lastStep)}
        padding={{ left: 8 }}
      />
      <YAxis
        {...AXIS}
        width={40}
        axisLine={false}
        domain={([min, max]) => [Math.min(0, Math.floor(min * 4) / 4), Math.max(1, Math.ceil(max * 4) / 4)]}
        tickFormatter={(value) => formatScore(value)}
      />
      <Tooltip
        contentStyle={TOOLTIP}
        cursor={{ stroke: "var(--color-line)" }}
        isAnimationActive={false}
        labelFormatter={(step) => `Step ${step}`}
        formatter={(value) => formatScore(Number(value), 3)}
      />
      {series.map(({ name, color, value, isSparse }) => (
        <Line
          key={name}
          name={name}
          dataKey={value}
          stroke={cssColor(color)}
          strokeWidth={2}
          connectNulls={isSparse}
          strokeDasharray={isSparse ? "4 4" : undefined}
          dot={points.length <= MAX_DOTS && { r: 2.5, fill: cssColor(color), strokeWidth: 0 }}
          isAnimationActive={false}
        />
      ))}
    </LineChart>
  );
}

export function Legend<Point>({ series }: { series: Series<Point>[] }) {
  return series.map(({ name, color }) => (
    <span key={name} className="flex items-center gap-1.5">
      <span className="size-2 rounded-full" style={{ background: cssColor(color) }} />
      {name}
    </span>
  ));
}
