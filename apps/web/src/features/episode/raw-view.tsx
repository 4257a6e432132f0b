import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { EpisodeEvent } from "@trainwright/core";
import { Fragment } from "react";
import { useTRPCClient } from "~/data/trpc.tsx";
import { Loaded } from "~/ui/loaded.tsx";
import { Code } from "~/ui/text.tsx";
import { Said } from "./transcript.tsx";

export function RawView({ episodeId, events, isApi }: { episodeId: string; events: EpisodeEvent[]; isApi: boolean }) {
  const api = useTRPCClient();
  const turns = useQuery({
    queryKey: ["raw", episodeId, events.filter(({ kind }) => kind === "assistant").length],
    queryFn: () => api.episodes.raw.query({ episodeId }),
    placeholderData: keepPreviousData,
    meta: { isLive: false },
  });
  const note = isApi
    ? "The first request as it was sent, then what each later one added, and each reply before it was parsed."
    : "The agent's tokens, decoded, with the chat template's own.";
  return (
    <Loaded query={turns}>
      {(all) => (
        <div className="grid gap-x-3 gap-y-2 sm:grid-cols-[3rem_minmax(0,1fr)]">
          <p className="col-span-full text-muted text-xs">
            {all.length > 0 ? note : "No raw turn is stored. These are the episode's events."}
          </p>
          {all.length === 0 && (
            <Said by="Events">
              <Code text={JSON.stringify(events, null, 2)} />
            </Said>
          )}
          {[...all.entries()].map(([turn, { given, written }]) => (
            <Fragment key={turn}>
              <Said by="Saw">
                <Code text={given} />
              </Said>
              <Said by="Wrote">
                <Code text={written} />
              </Said>
            </Fragment>
          ))}
        </div>
      )}
    </Loaded>
  );
}
