import { armDifference, formatChange, formatInterval, formatScore, readDifference } from "@trainwright/core";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Arm } from "~/data/trpc.tsx";
import { Badge, StatusBadge } from "~/ui/badge.tsx";
import { Card } from "~/ui/card.tsx";
import { Swatch } from "~/ui/chart/legend.tsx";
import { category } from "~/ui/chart/series.ts";
import { type Column, Table } from "~/ui/table.tsx";
import { letterOf } from "../compare/sides.ts";

const VERDICT_TONES = { higher: "good", lower: "bad", "could be luck": "neutral" } as const;

export const armLabel = ({ name, isControl }: Arm, place: number): string =>
  `${letterOf(place)}: ${name}${isControl ? " (control)" : ""}`;

function Difference({ from, to }: { from: Arm; to: Arm }) {
  const difference = armDifference(from, to);
  const verdict = readDifference(difference);
  return (
    <span className="flex flex-wrap items-center justify-end gap-x-2">
      <span className="max-sm:w-16 max-sm:whitespace-normal">
        {formatChange(difference.mean, 3)}
        {difference.margin !== null && ` ±\u00a0${formatScore(difference.margin, 3)}`}
      </span>
      {verdict && <Badge tone={VERDICT_TONES[verdict]}>{verdict}</Badge>}
    </span>
  );
}

export function ArmsCard({ arms, against, aside }: { arms: Arm[]; against: number; aside: ReactNode }) {
  const base = arms[against];
  const columns: Column<Arm>[] = [
    {
      header: "Arm",
      cell: (arm) => (
        <span className="flex items-center gap-2">
          <span className="max-sm:hidden">
            <Swatch {...category(arms.indexOf(arm))} />
          </span>
          <span className="wrap-anywhere min-w-28">{armLabel(arm, arms.indexOf(arm))}</span>
        </span>
      ),
    },
    {
      header: "Seeds",
      isNumeric: true,
      isMinor: true,
      cell: ({ bySeed, runs }) => `${bySeed.length} of ${runs.length}`,
    },
    {
      header: "Steps",
      isNumeric: true,
      isMinor: true,
      cell: ({ from, to }) => (to > 0 ? [...new Set([from, to])].join("–") : "–"),
    },
    { header: "Tokens written", isNumeric: true, isMinor: true, cell: (arm) => formatInterval(arm.writtenTokens, 0) },
    {
      header: "Reward",
      isNumeric: true,
      cell: ({ reward, margin, isPartial }) => (
        <span className="flex flex-wrap items-center justify-end gap-x-2">
          <span className="max-sm:w-16 max-sm:whitespace-normal">
            {formatInterval({ mean: reward, margin }).replace("± ", "±\u00a0")}
          </span>
          {isPartial && reward !== null && <Badge tone="warn">partial</Badge>}
        </span>
      ),
    },
    {
      header: "Difference",
      isNumeric: true,
      cell: (arm) => (base && arm !== base ? <Difference from={base} to={arm} /> : "–"),
    },
  ];
  return (
    <Card title="Arms" aside={aside}>
      <Table columns={arms.length > 1 ? columns : columns.slice(0, -1)} rows={arms} keyOf={({ name }) => name} />
      <p className="text-muted text-xs">
        Each run counts once, by its mean reward over these steps. Intervals are 95%, across seeds. Among many
        differences, about one in twenty leaves out 0 by luck.
      </p>
    </Card>
  );
}

export function RunsCard({ arms }: { arms: Arm[] }) {
  const rows = arms.flatMap((arm, place) => arm.runs.map((run) => ({ ...run, arm, place })));
  const columns: Column<(typeof rows)[number]>[] = [
    {
      header: "Run",
      cell: ({ runId, place, seed }) => (
        <Link href={`/runs/${runId}`} prefetch={false} className="link whitespace-nowrap">
          {letterOf(place)}, seed {seed}
        </Link>
      ),
    },
    { header: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
    { header: "Steps", isNumeric: true, cell: ({ stepsDone, arm }) => `${stepsDone} of ${arm.steps}` },
    {
      header: "Reward",
      isNumeric: true,
      cell: ({ arm, seed }) => formatScore(arm.bySeed.find((each) => each.seed === seed)?.reward, 3),
    },
  ];
  return (
    <Card title="Runs">
      <Table columns={columns} rows={rows} keyOf={({ runId }) => runId} />
    </Card>
  );
}
