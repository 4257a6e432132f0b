import { useQuery } from "@tanstack/react-query";
import { formatScore } from "@trainwright/core";
import clsx from "clsx";
import Link from "next/link";
import { type Group, type Run, useTRPC } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { TONES } from "~/ui/tone.ts";
import { outcomeOf } from "../episode/outcome.ts";
import { groupName } from "../step/group-names.ts";

export function OpenGroups({ run }: { run: Run }) {
  const groups = useQuery(useTRPC().runs.openGroups.queryOptions({ runId: run.runId }));
  const isPreparing = !run.baselines && run.status === "running";
  return (
    <Card title="Open groups" aside="Open an episode to watch it.">
      <Loaded query={groups}>
        {(open) =>
          open.length === 0 ? (
            <p className="text-muted">{isPreparing ? "Measuring the base models' untrained scores…" : "None."}</p>
          ) : (
            open.map((group) => <GroupRow key={group.id} group={group} />)
          )
        }
      </Loaded>
    </Card>
  );
}

function GroupRow({ group }: { group: Group }) {
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-1">
      <div className="w-full sm:w-52">
        <span className="font-medium">Group {groupName(group)}</span> <span className="text-muted">{group.task}</span>
      </div>
      <div className="flex flex-1 flex-wrap gap-1">
        {group.episodes.map((episode) => {
          const { label, tone } = outcomeOf(episode, episode.job);
          return (
            <Link
              key={episode.id}
              href={`/episodes/${episode.id}`}
              prefetch={false}
              aria-label={`Episode ${groupName(group)}.${episode.number}: ${label}`}
              title={label}
              className={clsx("w-24 truncate rounded px-1 py-1 text-center text-xs hover:ring-1", TONES[tone])}
            >
              {episode.reward === null ? label : formatScore(episode.reward)}
            </Link>
          );
        })}
      </div>
    </div>
  );
}
