import { skipToken, useQuery } from "@tanstack/react-query";
import Link from "next/link";
import { useState } from "react";
import { useDebounce } from "use-debounce";
import { useTRPC } from "~/data/trpc.tsx";
import { Card } from "~/ui/card.tsx";
import { Field } from "~/ui/field.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { groupName } from "../step/group-names.ts";

const FIELD = { kind: "text", label: "Text in a transcript or a file", hint: "It must match exactly." } as const;

export function EpisodeSearch({ runId }: { runId: string }) {
  const [typed, setTyped] = useState("");
  const [text] = useDebounce(typed, 300);
  const found = useQuery(useTRPC().runs.search.queryOptions(text ? { runId, text } : skipToken));
  return (
    <Card title="Find episodes">
      <Field field={FIELD} text={typed} onChange={setTyped} />
      {text && (
        <Loaded query={found}>
          {({ matches, hasMore }) => (
            <ul className="flex flex-col gap-1">
              {matches.map(({ episodeId, group, isHeldOut, number, excerpt }) => (
                <li key={episodeId} className="flex items-baseline gap-3">
                  <Link href={`/episodes/${episodeId}`} prefetch={false} className="link whitespace-nowrap">
                    Episode {groupName({ isHeldOut, number: group })}.{number}
                  </Link>
                  <span className="truncate font-mono text-muted text-xs">{excerpt}</span>
                </li>
              ))}
              {matches.length === 0 && <li className="text-muted">No episode holds that text.</li>}
              {hasMore && <li className="text-muted">These are the first {matches.length}.</li>}
            </ul>
          )}
        </Loaded>
      )}
    </Card>
  );
}
