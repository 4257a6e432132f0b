import { digitsApart, formatScore } from "@trainwright/core";
import Link from "next/link";
import type { Group } from "~/data/trpc.tsx";
import { Badge } from "~/ui/badge.tsx";
import { Change } from "~/ui/change.tsx";
import { EvalScore } from "~/ui/score.tsx";
import { scoreColumn } from "~/ui/score-column.ts";
import type { Column } from "~/ui/table.tsx";
import { outcomeOf } from "../episode/outcome.ts";
import { groupName } from "../step/group-names.ts";

export type ListedEpisode = Group["episodes"][number];

interface EpisodeLinkProps {
  episode: Pick<ListedEpisode, "id" | "number">;
  group: Pick<Group, "isHeldOut" | "number">;
  /** The filters that found it, as a query string. */
  among?: string;
}

export function EpisodeLink({ episode, group, among }: EpisodeLinkProps) {
  return (
    <Link
      href={`/episodes/${episode.id}${among ? `?${new URLSearchParams({ among })}` : ""}`}
      prefetch={false}
      className="link whitespace-nowrap"
    >
      <span className="max-sm:sr-only">Episode</span> {groupName(group)}.{episode.number}
    </Link>
  );
}

const minor = (column: Column<ListedEpisode>) => ({ ...column, isMinor: true });

const COLUMNS: Column<ListedEpisode>[] = [
  {
    header: "Outcome",
    cell(episode) {
      const { label, tone } = outcomeOf(episode, episode.job);
      return (
        <span className="flex gap-1">
          <Badge tone={tone}>{label}</Badge>
          <span className="flex max-sm:hidden">{episode.sharesJob && <Badge>shared job</Badge>}</span>
        </span>
      );
    },
  },
  minor({
    header: "Base model",
    cell: ({ job }) => <span className="whitespace-nowrap">{job?.baseModel ?? "–"}</span>,
  }),
  minor({ header: "Attempts", isNumeric: true, cell: ({ attempts }) => attempts }),
];

/** Episodes that choose a model or a playbook are scored on selection items. */
function scoreName(episodes: readonly ListedEpisode[]): string {
  const splits = new Set(episodes.flatMap(({ job }) => job?.evals[0]?.split ?? []));
  return splits.size > 1 ? "Score" : splits.has("selection") ? "Selection score" : "Hidden score";
}

/** Late in a run, a group's rewards differ only in the third or fourth decimal, and it is those that train the agent. */
export function resultColumns(episodes: readonly ListedEpisode[]): Column<ListedEpisode>[] {
  const groups = [...new Set(episodes.map(({ groupId }) => groupId))];
  const advantagesIn = (id: string) =>
    episodes.filter(({ groupId }) => groupId === id).map(({ advantage }) => advantage);
  const digits = Math.max(2, ...groups.map((id) => digitsApart(advantagesIn(id))));
  return [
    ...COLUMNS,
    minor({
      header: scoreName(episodes),
      isNumeric: true,
      cell: ({ post, postCutOff }) => <EvalScore score={post} cutOff={postCutOff} />,
    }),
    minor(scoreColumn("Validation", (episode) => episode.validation)),
    minor(scoreColumn("Quality", (episode) => episode.quality)),
    minor(scoreColumn("Speed", (episode) => episode.speed)),
    { header: "Reward", isNumeric: true, cell: ({ reward }) => formatScore(reward, digits) },
    { header: "Advantage", isNumeric: true, cell: ({ advantage }) => <Change value={advantage} digits={digits} /> },
  ];
}
