import { changeBetween, EPISODE_ORDERS, OUTCOMES } from "@trainwright/core";
import {
  countFailures,
  findEpisodes,
  findNeighbours,
  loadNewEvents,
  loadTranscript,
  viewEpisode,
  viewFiles,
  viewRawTurns,
} from "@trainwright/db";
import { loadFamilies } from "@trainwright/tasks";
import { tracked } from "@trpc/server";
import { z } from "zod";
import { Id, procedure, router, StepNumber, StepRange, storable } from "../trpc.ts";

const OfEpisode = z.object({ episodeId: Id });
const Scope = StepRange.extend({ family: z.string().optional() });

const Search = Scope.extend({
  text: z.string().trim().max(500).optional(),
  outcome: z.enum(OUTCOMES).optional(),
  baseModel: storable(200).optional(),
  failure: storable(500).optional(),
  order: z.enum(EPISODE_ORDERS).default("oldest"),
  cursor: z.int().min(0).max(100_000_000).default(0),
});

export const episodes = router({
  get: procedure(
    "An episode with its reward's terms. Once its run has ended, it also has what was planted in its instance, unless the token is read-only.",
  )
    .input(OfEpisode)
    .query(async ({ ctx, input }) => {
      const episode = await viewEpisode(ctx.db, input.episodeId);
      return ctx.access === "read-only" ? { ...episode, planted: null } : episode;
    }),
  events: procedure("An episode's transcript.")
    .input(OfEpisode.extend({ fromSeq: StepNumber.default(0) }))
    .query(({ ctx, input }) => loadTranscript(ctx.db, input.episodeId, input.fromSeq)),
  stream: procedure(
    "Only what is new: events from `fromSeq` on, and each change to the JSON of the turn being written.",
  )
    .input(OfEpisode.extend({ fromSeq: StepNumber, lastEventId: z.coerce.number().pipe(StepNumber).nullish() }))
    .subscription(async function* ({ ctx: { db, bus }, input: { episodeId, ...start }, signal }) {
      let fromSeq = start.lastEventId ?? start.fromSeq;
      // Null at first, so that a reader who comes back has its old draft replaced whole.
      let sent: string | null = null;
      for await (const _ of bus.live.watch([`transcript:${episodeId}`], signal, 0)) {
        const { events, draftJson } = await loadNewEvents(db, episodeId, fromSeq);
        if (events.length === 0 && draftJson === sent) continue;
        yield tracked(String(fromSeq + events.length), {
          fromSeq,
          events,
          draft: changeBetween(sent ?? "", draftJson),
        });
        [fromSeq, sent] = [fromSeq + events.length, draftJson];
      }
    }),
  raw: procedure("Each turn as the model read and wrote it.")
    .input(OfEpisode)
    .query(({ ctx, input }) => viewRawTurns(ctx.db, input.episodeId)),
  files: procedure("An episode's workspace.")
    .input(OfEpisode)
    .query(({ ctx, input }) => viewFiles(ctx.db, input.episodeId)),

  find: procedure("A page of a run's episodes, filtered and searched.")
    .input(Search)
    .query(async ({ ctx: { db }, input }) => {
      return findEpisodes(db, { ...input, tasks: (await loadFamilies(db)).tasksOf(input.family) });
    }),
  neighbours: procedure("The episodes before and after one, among those that a search finds.")
    .input(Search.omit({ cursor: true }).extend(OfEpisode.shape))
    .query(async ({ ctx: { db }, input }) => {
      return findNeighbours(db, { ...input, tasks: (await loadFamilies(db)).tasksOf(input.family) }, input.episodeId);
    }),
  failures: procedure("A run's commonest errors.")
    .input(Scope)
    .query(async ({ ctx: { db }, input }) => {
      return countFailures(db, { ...input, tasks: (await loadFamilies(db)).tasksOf(input.family) });
    }),
});
