import { useQuery } from "@tanstack/react-query";
import { type EpisodeEvent, withChange } from "@trainwright/core";
import type { Draft } from "@trainwright/db";
import { useSubscription } from "@trpc/tanstack-react-query";
import { useMemo, useState } from "react";
import { useIsVisible } from "~/data/live.tsx";
import { useTRPC } from "~/data/trpc.tsx";

const ONCE = { meta: { isLive: false }, refetchOnWindowFocus: false, refetchOnReconnect: false, gcTime: 0 };

/** The stored events, and then the stream's. Each message names its place, so there is no gap and no repeat. */
export function useTranscript(episodeId: string) {
  const trpc = useTRPC();
  const query = useQuery(trpc.episodes.events.queryOptions({ episodeId }, ONCE));
  const [streamed, setStreamed] = useState<{ events?: EpisodeEvent[]; draftJson: string }>({ draftJson: "" });
  const stored = query.data as EpisodeEvent[] | undefined;
  const events = streamed.events ?? stored;
  useSubscription(
    trpc.episodes.stream.subscriptionOptions(
      { episodeId, fromSeq: stored?.length ?? 0 },
      {
        enabled: useIsVisible() && events !== undefined && events.at(-1)?.kind !== "ended",
        onData: ({ data }) =>
          setStreamed(({ events: held = stored ?? [], draftJson }) => ({
            events:
              data.events.length > 0 ? [...held.slice(0, data.fromSeq), ...(data.events as EpisodeEvent[])] : held,
            draftJson: withChange(draftJson, data.draft),
          })),
      },
    ),
  );
  const draft = useMemo((): Draft | null => JSON.parse(streamed.draftJson || "null"), [streamed.draftJson]);
  return { query, events, draft: draft && draft.seq === events?.length ? draft.message : null };
}

export type LiveTranscript = ReturnType<typeof useTranscript>;
