import { stepScoreName } from "@trainwright/core";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { SideView } from "~/data/trpc.tsx";
import { SCALES } from "~/ui/chart/axes.ts";
import { ChartCard } from "~/ui/chart/chart-card.tsx";
import { category, type Series } from "~/ui/chart/series.ts";
import { useSmoothing } from "~/ui/chart/use-smoothing.ts";
import { Choice, Slider } from "~/ui/controls.tsx";
import { letterOf, withCheckpoint } from "./sides.ts";

const KEYS = ["reward", "post", "validShare"] as const;

function sideName({ name, checkpoint, from, to }: SideView, index: number): string {
  return `${letterOf(index)}: ${withCheckpoint(name, checkpoint?.step)}, ${from >= to ? `step ${from}` : `steps ${from}–${to}`}`;
}

/** Each side from its own first step, so that ranges lie over each other. */
export function Overlay({ sides }: { sides: SideView[] }) {
  const [metric, setMetric] = useQueryState("metric", parseAsStringLiteral(KEYS).withDefault("reward"));
  const post = [...new Set(sides.map(({ config }) => stepScoreName(config).toLowerCase()))].join(" or ");
  const names = { reward: "reward", post, validShare: "valid jobs" };
  const smoothing = useSmoothing();
  const length = Math.max(1, ...sides.map(({ from, to }) => to - from + 1));
  const series = sides.map((side, index): Series<{ x: number }> => {
    const values = new Map(side.steps.map((step) => [step.step - side.from + 1, step[metric]]));
    return { name: sideName(side, index), ...category(index), value: ({ x }) => values.get(x) };
  });
  const titleOf = (x: number) => `Step ${[...new Set(sides.map(({ from }) => from + x - 1))].join(", ")}`;
  return (
    <ChartCard
      title="Overlaid"
      aside={
        <>
          <Choice label="Show" options={KEYS} nameOf={(key) => names[key]} value={metric} onChange={setMetric} />
          <Slider {...smoothing} />
        </>
      }
      points={Array.from({ length }, (_, index) => ({ x: index + 1 }))}
      series={series}
      scale={metric === "validShare" ? SCALES.share : SCALES.score}
      axis={{ min: 1, max: length, smoothing: smoothing.value, titleOf }}
      hasLegend
    />
  );
}
