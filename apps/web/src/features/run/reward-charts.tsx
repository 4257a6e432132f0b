import { useRouter } from "next/navigation";
import type { Run } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { Legend, type Series, StepChart } from "~/ui/step-chart.tsx";

type Step = Run["steps"][number];

const HEIGHT = 240;
const REWARD: Series<Step>[] = [{ name: "reward", color: "accent", value: (step) => step.reward }];
const HELD_OUT: Series<Step> = {
  name: "held out",
  color: "muted",
  value: (step) => step.heldOutReward,
  isSparse: true,
};
const COMPONENTS = (["validation", "quality", "speed"] as const).map(
  (name): Series<Step> => ({ name, color: name, value: (step) => step[name] }),
);

export function RewardCharts({ run }: { run: Run }) {
  const router = useRouter();
  const rewards = run.heldOut.length > 0 ? [...REWARD, HELD_OUT] : REWARD;
  const chart = (label: string, series: Series<Step>[]) =>
    run.steps.length === 0 ? (
      <p className="grid place-items-center text-muted" style={{ height: HEIGHT }}>
        The curve starts after the first step.
      </p>
    ) : (
      <StepChart
        label={label}
        points={run.steps}
        series={series}
        lastStep={run.config.steps}
        height={HEIGHT}
        onOpenStep={(step) => router.push(`/runs/${run.runId}/steps/${step}`)}
      />
    );
  return (
    <div className="grid gap-5 lg:grid-cols-2">
      <Card
        title="Reward"
        aside={
          <>
            Click to open a step. <Legend series={rewards} />
          </>
        }
      >
        {chart("Reward by step", rewards)}
      </Card>
      <Card title="Components" aside={<Legend series={COMPONENTS} />}>
        {chart("Validation, quality and speed by step", COMPONENTS)}
      </Card>
    </div>
  );
}
