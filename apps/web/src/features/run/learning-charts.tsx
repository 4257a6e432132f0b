import {
  bestOf,
  formatScore,
  learnsFromReward,
  learnsOnSelectionItems,
  playsInstances,
  stepScoreName,
  sum,
  type Terms,
  termsOf,
} from "@trainwright/core";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { useDeferredValue } from "react";
import { ReferenceDot } from "recharts";
import type { Curves, StepPoint } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import type { StepAxis } from "~/ui/chart/axes.ts";
import { ChartCard } from "~/ui/chart/chart-card.tsx";
import { Legend } from "~/ui/chart/legend.tsx";
import { cssColor, reference, type Series } from "~/ui/chart/series.ts";
import { MARK_TEXT, StepChart } from "~/ui/chart/step-chart.tsx";
import type { ChartsProps } from "./with-curves.tsx";

type FamilyPoint = Curves["families"][number];
type Scored = Pick<StepPoint, "reward" | "post" | "baseline">;

const EMPTY = "The curve starts after the first step.";
const REWARD: Series<Scored> = { name: "reward", color: "reward", value: ({ reward }) => reward };
const HIDDEN: Series<Scored>[] = [
  { name: "hidden score", color: "hidden", value: ({ post }) => post },
  reference("best baseline", ({ baseline }) => baseline),
];

const offBy = (sign: number) => (point: StepPoint) =>
  point.reward === null ? null : point.reward + sign * Number(point.spread);
const withSpread = (idle: string): Series<StepPoint>[] => [
  REWARD,
  { name: "± 1 standard deviation", color: "reward", kind: "band", value: offBy(-1), high: offBy(1) },
  reference(idle, ({ idleReward }) => idleReward),
];
const [WITH_SPREAD, ON_INSTANCES] = [withSpread("a job that teaches nothing"), withSpread("the starting job")];
const WITH_CUT_OFF: Series<StepPoint>[] = [
  ...HIDDEN,
  { name: "share cut off", color: "measure", dash: "1 3", isReference: true, value: ({ postCutOff }) => postCutOff },
];
const ON_SELECTION = WITH_CUT_OFF.map((series) => ({ ...series, name: series.name.replace("hidden", "selection") }));
const component = (term: keyof Terms): Series<StepPoint> => ({
  name: term,
  color: term,
  kind: term === "penalty" || term === "verbosity" ? "area" : "stack",
  value: ({ terms }) => terms?.[term],
});

export function LearningCharts({ runId, config, curves: { steps, families }, axis }: ChartsProps) {
  const { validationWeight, qualityWeight, speedWeight } = config.reward;
  const shared = { points: steps, axis, empty: EMPTY };
  const hasHeldOut = learnsFromReward(config) && config.heldOutFamilies.length > 0;
  // The first held-out evaluation comes before the first step.
  const withStart = { ...axis, min: axis.min === (steps[0]?.x ?? 1) ? axis.min - 1 : axis.min };
  return (
    <>
      <div className="grid gap-4 lg:grid-cols-2">
        <ChartCard title="Reward" series={playsInstances(config) ? ON_INSTANCES : WITH_SPREAD} {...shared} />
        <ChartCard
          title="Components"
          aside={`Weighted ${validationWeight}, ${qualityWeight} and ${speedWeight}`}
          series={termsOf([config]).map(component)}
          {...shared}
        />
        <ChartCard
          title={stepScoreName(config)}
          aside="Of the jobs that trained"
          series={learnsOnSelectionItems(config) ? ON_SELECTION : WITH_CUT_OFF}
          {...shared}
        />
        {hasHeldOut && (
          <HeldOut runId={runId} points={families.filter(({ isHeldOut }) => isHeldOut)} axis={withStart} />
        )}
      </div>
      <ByFamily families={families} axis={axis} heldOutAxis={withStart} />
    </>
  );
}

function HeldOut({ runId, points, axis }: { runId: string; points: FamilyPoint[]; axis: StepAxis }) {
  const router = useRouter();
  const evaluations = [...new Map(points.map((point) => [point.x, point])).values()].map((evaluation) => {
    const scored = points.filter(({ x, reward }) => x === evaluation.x && reward !== null);
    const episodes = sum(scored.map((point) => point.episodes));
    return {
      ...evaluation,
      reward: sum(scored.map((point) => Number(point.reward) * point.episodes)) / episodes,
      isPartial: points.some(({ x, isPartial }) => x === evaluation.x && isPartial),
    };
  });
  const best = bestOf(evaluations);
  const aside = best && (
    <>
      Best:
      <Link
        href={best.step > 0 ? `/runs/${best.runId}/steps/${best.step}` : `/runs/${best.runId}/held-out`}
        className="link"
      >
        checkpoint {best.step}
        {best.runId !== runId && " of its parent"}, {formatScore(best.reward)}
      </Link>
    </>
  );
  const onOpen = (x: number) =>
    router.push(`/runs/${evaluations.find((evaluation) => evaluation.x === x)?.runId ?? runId}/held-out`);
  const name = `reward on ${[...new Set(points.map(({ family }) => family))].join(", ")}, never trained on`;
  return (
    <ChartCard
      title="Held-out family"
      aside={aside}
      points={evaluations}
      series={[{ ...REWARD, name, isSparse: true }]}
      hasLegend
      axis={{ ...axis, onOpen }}
      empty="No held-out group has finished in these steps."
    >
      {evaluations
        .filter(({ isPartial, reward }) => isPartial && Number.isFinite(reward))
        .map(({ x, reward }) => (
          <ReferenceDot
            key={x}
            x={x}
            y={reward}
            r={4}
            fill="var(--color-surface)"
            stroke="var(--color-warn)"
            label={{ ...MARK_TEXT, value: "partial", position: x === axis.max ? "left" : "right" }}
          />
        ))}
      {best && (
        <ReferenceDot
          x={best.x}
          y={best.reward}
          r={6}
          fill="none"
          stroke={cssColor("reward")}
          strokeWidth={1.5}
          label={{ ...MARK_TEXT, value: "best", position: "bottom" }}
        />
      )}
    </ChartCard>
  );
}

function ByFamily({ families, axis, heldOutAxis }: { families: FamilyPoint[]; axis: StepAxis; heldOutAxis: StepAxis }) {
  // These many small charts, at the bottom of the page, wait for those in view.
  const points = useDeferredValue(families, []);
  const nameOf = ({ family, isHeldOut }: FamilyPoint) => (isHeldOut ? `${family} (held out)` : family);
  const inOrder = points.toSorted(
    (a, b) => Number(a.isHeldOut) - Number(b.isHeldOut) || a.family.localeCompare(b.family),
  );
  const names = [...new Set(inOrder.map(nameOf))];
  const series = [REWARD, ...HIDDEN];
  if (names.length < 2) return null;
  return (
    <Card title="By family" aside={<Legend series={series} />}>
      <div className="grid gap-4 sm:grid-cols-2 lg:grid-cols-3">
        {names.map((name) => {
          const own = points.filter((point) => nameOf(point) === name);
          return (
            <section key={name} aria-label={name} className="min-w-0">
              <h3 className="font-medium text-xs">{name}</h3>
              <StepChart
                label={`${name}, by step`}
                points={own.filter(({ isHeldOut, isPartial }) => !(isHeldOut && isPartial))}
                series={series}
                axis={own[0]?.isHeldOut ? heldOutAxis : axis}
                height={130}
                hasLegend={false}
                empty="Not played in these steps."
              />
            </section>
          );
        })}
      </div>
    </Card>
  );
}
