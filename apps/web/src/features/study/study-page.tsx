"use client";
import { useQuery } from "@tanstack/react-query";
import { formatCost } from "@trainwright/core";
import { parseAsInteger, useQueryStates } from "nuqs";
import { Live } from "~/data/live.tsx";
import { type Arm, type Study, useTRPC } from "~/data/trpc.tsx";
import { StatusBadge } from "~/ui/badge.tsx";
import { Card } from "~/ui/card.tsx";
import { ChartCard } from "~/ui/chart/chart-card.tsx";
import { category, type Series } from "~/ui/chart/series.ts";
import { Choice } from "~/ui/controls.tsx";
import { Empty } from "~/ui/empty.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { Notice } from "~/ui/notice.tsx";
import { PageHeader } from "~/ui/page-header.tsx";
import { Stats } from "~/ui/stats.tsx";
import { letterOf } from "../compare/sides.ts";
import { WaterfallBars } from "../compare/waterfall.tsx";
import { ArmsCard, armLabel, RunsCard } from "./arms-card.tsx";
import { StudyControls } from "./study-controls.tsx";

export function StudyPage({ studyId }: { studyId: string }) {
  const study = useQuery(useTRPC().studies.get.queryOptions({ studyId }));
  return (
    <>
      <Live topics={["runs"]} />
      <Loaded query={study}>{(loaded) => <StudyView study={loaded} />}</Loaded>
    </>
  );
}

function seriesOf(arm: Arm, place: number): Series<{ x: number }>[] {
  const bound =
    (sign: number) =>
    ({ x }: { x: number }) => {
      const { mean = null, margin = null } = arm.curve[x - 1] ?? {};
      return mean === null || margin === null ? null : mean + sign * margin;
    };
  const look = category(place);
  return [
    { name: armLabel(arm, place), ...look, value: ({ x }) => arm.curve[x - 1]?.mean },
    {
      name: `95% band of ${letterOf(place)}`,
      color: look.color,
      kind: "band",
      value: bound(-1),
      high: bound(1),
      isUnlisted: true,
    },
  ];
}

function StudyView({ study }: { study: Study }) {
  const { name, status, arms, budgetUsd } = study;
  const [asked, ask] = useQueryStates({ from: parseAsInteger, to: parseAsInteger });
  const placeOf = (place: number | null, fallback: number) => (place !== null && arms[place] ? place : fallback);
  const from = placeOf(
    asked.from,
    Math.max(
      0,
      arms.findIndex(({ isControl }) => isControl),
    ),
  );
  const to = placeOf(
    asked.to,
    Math.max(
      0,
      arms.findLastIndex((_, place) => place !== from),
    ),
  );
  const choiceOf = (key: "from" | "to", label: string, value: number) => (
    <Choice
      label={label}
      options={arms.map((_, place) => String(place))}
      nameOf={(place) => letterOf(Number(place))}
      value={String(value)}
      onChange={(place) => ask({ [key]: Number(place) })}
    />
  );
  const [before, after] = [arms[from], arms[to]].map(
    (arm) => arm?.terms && { terms: arm.terms, reward: Number(arm.reward) },
  );
  const steps = Math.max(...arms.map((arm) => arm.steps));
  return (
    <>
      <PageHeader title={name} trail={[{ label: "Runs", href: "/" }]} badge={<StatusBadge status={status} />}>
        <StudyControls study={study} />
      </PageHeader>
      {study.pauseReason && <Notice tone="bad">A run is paused. {study.pauseReason}</Notice>}
      {study.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      <Stats
        items={{
          Arms: arms.length,
          Seeds: study.seeds,
          "Steps, in all": `${study.stepsDone} of ${study.stepsPlanned}`,
          Spent: formatCost(study.costUsd),
          ...(budgetUsd !== null && { Budget: formatCost(budgetUsd) }),
        }}
      />
      <div className={arms.length > 1 ? "grid gap-4 lg:grid-cols-[3fr_2fr]" : "grid"}>
        <ChartCard
          title="Reward"
          aside="The mean across seeds, with its 95% band"
          points={Array.from({ length: steps }, (_, index) => ({ x: index + 1 }))}
          series={arms.flatMap(seriesOf)}
          axis={{ min: 1, max: steps }}
          height={260}
          empty="The curves start once every run has taken a step."
        />
        {arms.length > 1 && (
          <Card
            title="Why do they differ"
            aside={
              <>
                {choiceOf("from", "From", from)}
                {choiceOf("to", "to", to)}
              </>
            }
          >
            {before && after ? (
              <WaterfallBars names={[letterOf(from), letterOf(to)]} before={before} after={after} />
            ) : (
              <Empty height={200}>This needs a step of every run.</Empty>
            )}
          </Card>
        )}
      </div>
      <ArmsCard arms={arms} against={from} aside={arms.length > 1 && choiceOf("from", "Against", from)} />
      <RunsCard arms={arms} />
    </>
  );
}
