import { isFiniteNumber, smooth } from "@trainwright/core";

/** Each names one quantity on every chart. Only the categories are reused, for whatever a legend lists. */
export type ChartColor =
  | "reward"
  | "hidden"
  | "validation"
  | "quality"
  | "speed"
  | "penalty"
  | "verbosity"
  | "reference"
  | "measure"
  | `stage-${1 | 2 | 3 | 4}`
  | `category-${1 | 2 | 3 | 4 | 5}`;

export const cssColor = (color: ChartColor): string => `var(--color-${color})`;

const DASHES = [undefined, "7 3", "2 3", "10 3 2 3", "14 4"];

/** The look of the `index`-th of several like things. The dash tells them apart without colour. */
export function category(index: number): { color: ChartColor; dash: string | undefined } {
  return { color: `category-${(index % DASHES.length) + 1}` as ChartColor, dash: DASHES[index % DASHES.length] };
}

export interface Series<Point> {
  name: string;
  color: ChartColor;
  /** A band has a low and a high value. Areas lie over each other, and stacks on top. */
  kind?: "line" | "band" | "area" | "stack";
  value(point: Point): number | null | undefined;
  high?(point: Point): number | null | undefined;
  dash?: string;
  isReference?: boolean;
  /** Measured only now and then, so it is never smoothed. */
  isSparse?: boolean;
  /** For a band that its line's entry in the legend stands for too. */
  isUnlisted?: boolean;
}

/** One quantity that has no colour of its own. */
export function measure<Point>(name: string, value: Series<Point>["value"]): Series<Point>[] {
  return [{ name, color: "measure", value }];
}

/** A level to read the others against. */
export function reference<Point>(name: string, value: Series<Point>["value"]): Series<Point> {
  return { name, color: "reference", dash: "4 3", isReference: true, value };
}

export interface Row {
  x: number;
  /** One for each series. */
  cells: Record<"value" | "high" | "smoothValue" | "smoothHigh", number | null>[];
}

/** Whatever is missing, not a number or infinite becomes null, which is drawn as a gap. */
export function rowsOf<Point extends { x: number }>(
  points: Point[],
  series: Series<Point>[],
  smoothing: number,
): Row[] {
  const columns = series.map(({ value, high, isSparse }) => {
    const read = (of: Series<Point>["high"]) =>
      points.map((point) => of?.(point)).map((each) => (isFiniteNumber(each) ? each : null));
    const [values, highs, weight] = [read(value), read(high), isSparse ? 0 : smoothing];
    return { values, highs, smoothValues: smooth(values, weight), smoothHighs: smooth(highs, weight) };
  });
  return points.map(({ x }, index) => ({
    x,
    cells: columns.map((column) => ({
      value: column.values[index] ?? null,
      high: column.highs[index] ?? null,
      smoothValue: column.smoothValues[index] ?? null,
      smoothHigh: column.smoothHighs[index] ?? null,
    })),
  }));
}
