import { KL_WARNING, plural, sum, weighsTasks } from "@trainwright/core";
import type { StepPoint } from "~/data/trpc.tsx";
import { SCALES } from "~/ui/chart/axes.ts";
import { ChartCard } from "~/ui/chart/chart-card.tsx";
import { category, measure, reference, type Series } from "~/ui/chart/series.ts";
import { Notice } from "~/ui/notice.tsx";
import type { ChartsProps } from "./with-curves.tsx";

const KL: Series<StepPoint>[] = [
  ...measure<StepPoint>("KL", ({ update }) => update?.kl),
  reference("warning level", () => KL_WARNING),
];
const LAG = measure<StepPoint>("mean lag", ({ lag }) => lag);
const NORM = measure<StepPoint>("norm", ({ update }) => update?.gradNorm && update.gradNorm / update.tokens);

/** A step has too few groups to show a share, so each point counts all up to it. */
function taskShares(steps: StepPoint[]): Series<StepPoint>[] {
  const totals: Record<string, number> = {};
  const soFar = new Map(
    steps.map(({ x, groups = {} }) => {
      for (const [task, count] of Object.entries(groups)) totals[task] = (totals[task] ?? 0) + count;
      return [x, { ...totals }];
    }),
  );
  const shareOf = (task: string, counts: typeof totals = {}) => (counts[task] ?? 0) / sum(Object.values(counts));
  return Object.keys(totals)
    .sort()
    .map((name, index) => ({
      name,
      ...category(index),
      isSparse: true,
      value: ({ x }) => shareOf(name, soFar.get(x)),
    }));
}

export function HealthCharts({ runId, config, curves: { steps }, axis }: ChartsProps) {
  const shared = { points: steps, axis, height: 180, scale: SCALES.any, empty: "No update has been made yet." };
  const drifted = steps.filter((point) => point.runId === runId && Number(point.update?.kl) > KL_WARNING);
  // A limit far above every norm would flatten the curve.
  const isClipped =
    config.maxGradNorm > 0 && steps.some((point) => Number(NORM[0]?.value(point)) > config.maxGradNorm / 4);
  return (
    <>
      {drifted.length > 0 && (
        <Notice tone="warn">
          KL between the sampler and the trainer was above {KL_WARNING} in {plural(drifted.length, "step")}, last in
          step {drifted.at(-1)?.step}. Those updates used episodes that the agent would no longer write. Fewer steps
          off-policy, or a lower learning rate, brings it down.
        </Notice>
      )}
      <div className="grid gap-4 md:grid-cols-2 lg:grid-cols-3">
        <ChartCard title="KL" aside="Between sampler and trainer" series={KL} {...shared} />
        <ChartCard
          title="Off-policy lag"
          aside="Steps from sampling to training"
          series={[...LAG, reference("limit", () => config.maxStepsOffPolicy)]}
          {...shared}
        />
        <ChartCard
          title="Entropy"
          aside="Nats a token"
          series={measure<StepPoint>("entropy", ({ update }) => update?.entropy)}
          {...shared}
        />
        <ChartCard
          title="Gradient norm"
          aside="Of the mean over tokens"
          series={[...NORM, ...(isClipped ? [reference<StepPoint>("clipped at", () => config.maxGradNorm)] : [])]}
          {...shared}
        />
        <ChartCard
          title="Learning rate"
          aside="The agent's"
          series={measure<StepPoint>("rate", ({ update }) => update?.learningRate)}
          {...shared}
        />
        <ChartCard
          title="Advantage"
          aside={config.normalizeAdvantages ? "Mean size, in group deviations" : "Mean size"}
          series={measure<StepPoint>("size", ({ advantageSize }) => advantageSize)}
          {...shared}
        />
        {config.maxRatio > 0 && (
          <ChartCard
            title="Capped tokens"
            aside={`With a ratio over ${config.maxRatio}`}
            series={measure<StepPoint>("tokens", ({ update }) => update?.cappedShare)}
            {...shared}
            scale={SCALES.share}
          />
        )}
        {config.klPenalty > 0 && (
          <ChartCard
            title="KL from the start"
            aside={`Penalized by ${config.klPenalty}`}
            series={measure<StepPoint>("KL", ({ update }) => update?.referenceKl)}
            {...shared}
          />
        )}
        {weighsTasks(config) && (
          <ChartCard
            title="Groups by task"
            aside="Share so far"
            series={taskShares(steps)}
            {...shared}
            scale={SCALES.share}
            hasLegend
          />
        )}
        <ChartCard
          title="Groups with no signal"
          series={measure<StepPoint>("groups", ({ noSignal }) => noSignal)}
          {...shared}
          scale={SCALES.share}
        />
      </div>
    </>
  );
}
