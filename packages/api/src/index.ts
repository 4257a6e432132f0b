import { loadTranscript, viewEpisode, viewLeaderboards } from "@trainwright/db";
import { z } from "zod";
import { jobs } from "./jobs.ts";
import { runs } from "./runs.ts";
import { tasks } from "./tasks.ts";
import { createCallerFactory, Id, procedure, router, StepNumber } from "./trpc.ts";

export * from "./model-folder.ts";
export type { Context } from "./trpc.ts";

const OfEpisode = z.object({ episodeId: Id });

export const appRouter = router({
  runs,
  jobs,
  tasks,
  leaderboards: procedure.query(({ ctx }) => viewLeaderboards(ctx.db)),
  episodes: router({
    get: procedure.input(OfEpisode).query(({ ctx, input }) => viewEpisode(ctx.db, input.episodeId)),
    events: procedure
      .input(OfEpisode.extend({ fromSeq: StepNumber.default(0) }))
      .query(({ ctx, input }) => loadTranscript(ctx.db, input.episodeId, input.fromSeq)),
  }),
  /** Yields "changed" at once, and again whenever one of the topics changes. */
  live: procedure.input(z.object({ topics: z.array(z.string()).max(8) })).subscription(async function* ({
    ctx,
    input,
    signal,
  }) {
    for await (const _ of ctx.bus.live.watch(input.topics, signal)) yield "changed" as const;
  }),
});
export type AppRouter = typeof appRouter;

export const createCaller = createCallerFactory(appRouter);
export type Api = ReturnType<typeof createCaller>;
