import { formatScore } from "@trainwright/core";
import clsx from "clsx";
import Link from "next/link";
import type { Group, Run } from "~/data/trpc.tsx";
import { Badge } from "~/ui/badge.tsx";
import { Card } from "~/ui/card.tsx";
import { EvalScore } from "~/ui/score.tsx";
import { scoreColumn } from "~/ui/score-column.ts";
import { type Column, Table } from "~/ui/table.tsx";
import { outcomeOf } from "../episode/outcome.ts";
import { groupName, originOf } from "./group-names.ts";

export function GroupCard({ group, run }: { group: Group; run: Run | undefined }) {
  const columns: Column<Group["episodes"][number]>[] = [
    {
      header: "Episode",
      cell: ({ id, number }) => (
        <Link href={`/episodes/${id}`} prefetch={false} className="link whitespace-nowrap">
          Episode {groupName(group)}.{number}
        </Link>
      ),
    },
    {
      header: "Outcome",
      cell(episode) {
        const { label, tone } = outcomeOf(episode, episode.job);
        return (
          <span className="flex gap-1">
            <Badge tone={tone}>{label}</Badge>
            {episode.sharesJob && <Badge>shared job</Badge>}
          </span>
        );
      },
    },
    { header: "Base model", cell: ({ job }) => job?.baseModel ?? "–" },
    { header: "Attempts", isNumeric: true, cell: ({ attempts }) => attempts },
    {
      header: "Model's score",
      isNumeric: true,
      cell: ({ post, postCutOff }) => <EvalScore score={post} cutOff={postCutOff} />,
    },
    scoreColumn("Validation", (episode) => episode.validation),
    scoreColumn("Quality", (episode) => episode.quality),
    scoreColumn("Speed", (episode) => episode.speed),
    scoreColumn("Reward", (episode) => episode.reward),
    { header: "Advantage", isNumeric: true, cell: ({ advantage }) => <Advantage value={advantage} /> },
  ];
  const aside = (
    <>
      {group.hasSignal === false && <Badge tone="warn">no signal</Badge>}
      {originOf(group, run)} · mean reward {formatScore(group.meanReward)}
    </>
  );
  return (
    <Card title={`Group ${groupName(group)}`} aside={aside}>
      <Table columns={columns} rows={group.episodes} keyOf={({ id }) => id} />
    </Card>
  );
}

function Advantage({ value }: { value: number | null }) {
  const shown = formatScore(value);
  const sign = Math.sign(Number(shown));
  return (
    <span className={clsx("font-medium", sign > 0 && "text-good", sign < 0 && "text-bad")}>
      {sign > 0 ? `+${shown}` : shown}
    </span>
  );
}
