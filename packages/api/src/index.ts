import { BOARD_FORMATS, listSuites, Weights } from "@trainwright/core";
import { viewHeadToHead, viewLeaderboards, viewSide, viewWhatIf } from "@trainwright/db";
import { publishedBoards } from "@trainwright/exports";
import { knownTasks } from "@trainwright/tasks";
import { z } from "zod";
import { compute } from "./routers/compute.ts";
import { episodes } from "./routers/episodes.ts";
import { imitation } from "./routers/imitation.ts";
import { jobs } from "./routers/jobs.ts";
import { models } from "./routers/models.ts";
import { play } from "./routers/play.ts";
import { playbooks } from "./routers/playbooks.ts";
import { runs } from "./routers/runs.ts";
import { studies } from "./routers/studies.ts";
import { tasks } from "./routers/tasks.ts";
import { tokens } from "./routers/tokens.ts";
import { createCallerFactory, Id, procedure, router, StepRange } from "./trpc.ts";

export { adapterExporter } from "./adapter-exporter.ts";
export { hubOf } from "./env.ts";
export { budgetProblem } from "./launch.ts";
export type { Context } from "./trpc.ts";

export const appRouter = router({
  runs,
  studies,
  episodes,
  jobs,
  models,
  tasks,
  compute,
  imitation,
  play,
  playbooks,
  tokens,
  suites: procedure("The latest version of each suite.").query(() => listSuites()),
  access: procedure(
    "How the caller got in: `password`, which the home's own secret also gives, `token` or `read-only`.",
  ).query(({ ctx }) => ctx.access ?? "password"),
  leaderboards: procedure("The evaluated agents and checkpoints, ranked.").query(async ({ ctx }) =>
    viewLeaderboards(ctx.db, await knownTasks(ctx.db)),
  ),
  leaderboardTable: procedure("The leaderboards as a table to publish, or only the one that holds a run.")
    .input(z.object({ format: z.enum(BOARD_FORMATS), runId: Id.optional() }))
    .query(async ({ ctx, input: { format, runId } }) => {
      const boards = await viewLeaderboards(ctx.db, await knownTasks(ctx.db));
      return publishedBoards(
        boards.filter(({ entries }) => !runId || entries.some((entry) => entry.runId === runId)),
        format,
      );
    }),
  compare: router({
    instances: procedure("Two runs' rewards on each instance that both have played, and the mean difference.")
      .input(z.object({ first: Id, second: Id }))
      .query(({ ctx, input }) => viewHeadToHead(ctx.db, input.first, input.second)),
    side: procedure("A run's means over a range of steps, by reward term.")
      .input(StepRange)
      .query(({ ctx, input }) => viewSide(ctx.db, input)),
    whatIf: procedure("The same steps under other reward weights.")
      .input(StepRange.extend({ weights: Weights }))
      .query(({ ctx, input }) => viewWhatIf(ctx.db, input, input.weights)),
  }),
  live: procedure(
    "Yields `changed` at once, and whenever a topic changes: `runs`, `models`, `compute`, `run:ID`, `deleted:RUN`, `job:ID` or `episode:ID`.",
  )
    .input(z.object({ topics: z.array(z.string()).max(8) }))
    .subscription(async function* ({ ctx, input, signal }) {
      for await (const _ of ctx.bus.live.watch(input.topics, signal)) yield "changed" as const;
    }),
});
export type AppRouter = typeof appRouter;

export const createCaller = createCallerFactory(appRouter);
export type Api = ReturnType<typeof createCaller>;
export { defaultModels, keepDrawn } from "./routers/tasks.ts";
