import type { StepPoint } from "~/data/trpc.tsx";
import { SCALES } from "~/ui/chart/axes.ts";
import { ChartCard } from "~/ui/chart/chart-card.tsx";
import { category, measure, type Series } from "~/ui/chart/series.ts";
import type { ChartsProps } from "./with-curves.tsx";

/** The share of valid jobs that made each choice. */
function choices(steps: StepPoint[], kind: "baseModels" | "primeRlKeys"): Series<StepPoint>[] {
  const names = [...new Set(steps.flatMap((point) => Object.keys(point[kind])))].sort();
  return names.map((name, index) => ({
    name,
    ...category(index),
    value: (point) => (point[kind][name] ?? 0) / point.validJobs,
  }));
}

const VALID: Series<StepPoint>[] = [
  { name: "in the end", ...category(0), value: ({ validJobs, scored }) => validJobs / scored },
  { name: "at the first attempt", ...category(1), value: ({ validAtOnce, scored }) => validAtOnce / scored },
];

const LEARNING_RATE: Series<StepPoint>[] = [
  ...measure<StepPoint>("median", ({ learningRates }) => learningRates?.[1]),
  {
    name: "middle half",
    color: "measure",
    kind: "band",
    value: ({ learningRates }) => learningRates?.[0],
    high: ({ learningRates }) => learningRates?.[2],
  },
];

export function StrategyCharts({ curves: { steps }, axis }: ChartsProps) {
  const shared = { points: steps, axis, height: 180, empty: "No step has a valid job yet." };
  const ofJobs = { ...shared, aside: "Share of valid jobs", scale: SCALES.share, hasLegend: true };
  const ofEpisodes = { ...shared, empty: "No step has finished yet." };
  return (
    <div className="grid gap-4 md:grid-cols-2 lg:grid-cols-6 lg:*:col-span-2 lg:*:nth-[-n+4]:col-span-3">
      <ChartCard title="Valid jobs" aside="Share of episodes" series={VALID} scale={SCALES.share} {...ofEpisodes} />
      <ChartCard
        title="Tokens written"
        aside="Mean"
        series={measure<StepPoint>("tokens", (point) => point.writtenTokens)}
        scale={SCALES.any}
        {...shared}
        empty="No episode's tokens have been counted."
      />
      <ChartCard title="Base model" series={choices(steps, "baseModels")} {...ofJobs} />
      <ChartCard
        title="[prime_rl] keys"
        series={choices(steps, "primeRlKeys")}
        {...ofJobs}
        empty="No job has set one."
      />
      <ChartCard
        title="Reads the baselines"
        aside="get_baseline_scores"
        series={measure<StepPoint>("episodes", (point) => point.usedBaselines)}
        scale={SCALES.share}
        {...ofEpisodes}
      />
      <ChartCard title="Learning rate" aside="Of valid jobs" series={LEARNING_RATE} scale={SCALES.log} {...shared} />
      <ChartCard
        title="Attempts"
        aside="Of episodes that submitted"
        series={measure<StepPoint>("attempts", (point) => point.attempts)}
        scale={SCALES.any}
        {...ofEpisodes}
      />
    </div>
  );
}
