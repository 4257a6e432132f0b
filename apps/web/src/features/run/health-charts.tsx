import { KL_WARNING, plural } from "@trainwright/core";
import type { StepPoint } from "~/data/trpc.tsx";
import { SCALES } from "~/ui/chart/axes.ts";
import { ChartCard } from "~/ui/chart/chart-card.tsx";
import { measure, reference, type Series } from "~/ui/chart/series.ts";
import { Notice } from "~/ui/notice.tsx";
import type { ChartsProps } from "./with-curves.tsx";

const KL: Series<StepPoint>[] = [
  ...measure<StepPoint>("KL", ({ update }) => update?.kl),
  reference("warning level", () => KL_WARNING),
];
const LAG = measure<StepPoint>("mean lag", ({ lag }) => lag);

export function HealthCharts({ runId, config, curves: { steps }, axis }: ChartsProps) {
  const shared = { points: steps, axis, height: 180, scale: SCALES.any, empty: "No update has been made yet." };
  const drifted = steps.filter((point) => point.runId === runId && Number(point.update?.kl) > KL_WARNING);
  return (
    <>
      {drifted.length > 0 && (
        <Notice tone="warn">
          KL between the sampler and the trainer was above {KL_WARNING} in {plural(drifted.length, "step")}, last in
          step {drifted.at(-1)?.step}. Those updates used episodes that the agent would no longer write. Fewer steps
          off-policy, or a lower learning rate, brings it down.
        </Notice>
      )}
      <div className="grid gap-4 md:grid-cols-2 lg:grid-cols-6 lg:*:col-span-2 lg:*:nth-[-n+2]:col-span-3">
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
          series={measure<StepPoint>("norm", ({ update }) => update?.gradNorm)}
          {...shared}
        />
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
