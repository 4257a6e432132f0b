import { useQuery } from "@tanstack/react-query";
import type { EpisodeEvent } from "@trainwright/core";
import { useTRPCClient } from "~/data/trpc.tsx";

/** Events are only ever appended, so each refetch asks for those after the last one held: no gap and no repeat. */
export function useTranscript(episodeId: string) {
  const api = useTRPCClient();
  return useQuery({
    queryKey: ["transcript", episodeId],
    async queryFn({ client, queryKey }): Promise<EpisodeEvent[]> {
      const held = client.getQueryData<EpisodeEvent[]>(queryKey) ?? [];
      if (held.at(-1)?.kind === "ended") return held;
      return [...held, ...(await api.episodes.events.query({ episodeId, fromSeq: held.length }))];
    },
  });
}
