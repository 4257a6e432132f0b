import { EPISODE_ORDERS, OUTCOMES } from "@trainwright/core";
import { countFailures, findEpisodes, loadTranscript, viewEpisode, viewFiles, viewRawTurns } from "@trainwright/db";
import { z } from "zod";
import { loadFamilies } from "./families.ts";
import { Id, procedure, router, StepNumber, StepRange, storable } from "./trpc.ts";

const OfEpisode = z.object({ episodeId: Id });
const Scope = StepRange.extend({ family: z.string().optional() });

const Search = Scope.extend({
  text: z.string().max(500).optional(),
  outcome: z.enum(OUTCOMES).optional(),
  baseModel: storable(200).optional(),
  failure: storable(500).optional(),
  order: z.enum(EPISODE_ORDERS).default("oldest"),
  page: z.int().min(1).max(1_000_000).default(1),
});

export const episodes = router({
  get: procedure.input(OfEpisode).query(({ ctx, input }) => viewEpisode(ctx.db, input.episodeId)),
  events: procedure
    .input(OfEpisode.extend({ fromSeq: StepNumber.default(0) }))
    .query(({ ctx, input }) => loadTranscript(ctx.db, input.episodeId, input.fromSeq)),
  raw: procedure.input(OfEpisode).query(({ ctx, input }) => viewRawTurns(ctx.db, input.episodeId)),
  files: procedure.input(OfEpisode).query(({ ctx, input }) => viewFiles(ctx.db, input.episodeId)),

  find: procedure.input(Search).query(async ({ ctx: { db }, input }) => {
    return findEpisodes(db, { ...input, tasks: (await loadFamilies(db)).tasksOf(input.family) });
  }),
  failures: procedure.input(Scope).query(async ({ ctx: { db }, input }) => {
    return countFailures(db, { ...input, tasks: (await loadFamilies(db)).tasksOf(input.family) });
  }),
});
