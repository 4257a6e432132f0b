/** Episodes whose agent plays from outside, one call at a time. `trainwright mcp` is made of these. */
import { agentOf, conditionsOf, FunctionCall, InputError, RunConfig } from "@trainwright/core";
import { findRuns, nextOutsideEpisode, stopPilot, takeOutsideTurn, viewOutsideEpisode } from "@trainwright/db";
import { z } from "zod";
import { Id, procedure, router } from "../trpc.ts";

const MAX_ARGUMENT_CHARS = 1_000_000;

const OfEpisode = z.object({ episodeId: Id });

function contestOf(config: RunConfig): string {
  const { agent, mode, learner, playbook, suite, suiteVersion, tasks } = config;
  return JSON.stringify([agent.model, mode, learner, playbook.start, suite, suiteVersion, tasks, conditionsOf(config)]);
}

export const play = router({
  /** It is a mutation only because a config does not fit in a URL. */
  findRun: procedure(
    "The newest unfinished run of this `mcp:NAME` agent under the same conditions, or null. It changes nothing.",
  )
    .input(z.object({ config: RunConfig }))
    .mutation(async ({ ctx, input: { config } }) => {
      if (!agentOf(config.agent.model).isOutside) throw new InputError("agent.model: it must be mcp:NAME.");
      const open = await findRuns(ctx.db, {
        where: { status: { in: ["running", "paused"] }, parentStep: null },
        orderBy: { createdAt: "desc" },
      });
      return open.find((run) => contestOf(run.config) === contestOf(config))?.id ?? null;
    }),
  next: procedure("The id of the episode that such a run's agent should play now, or null.")
    .input(z.object({ runId: Id, task: z.string().optional(), instance: z.int32().optional() }))
    .query(({ ctx, input }) => nextOutsideEpisode(ctx.db, input.runId, input)),
  state: procedure(
    "Such an episode's transcript, whose turn it is, and its reward once every episode of its run has one.",
  )
    .input(OfEpisode)
    .query(({ ctx, input }) => viewOutsideEpisode(ctx.db, input.episodeId)),
  stopPilot: procedure("Stops the pilot that such an episode waits for. Returns false if there is none.")
    .input(OfEpisode)
    .mutation(async ({ ctx: { db, bus }, input: { episodeId } }) => {
      const isStopped = await stopPilot(db, episodeId);
      if (isStopped) await bus.queues.enqueue("playEpisode", episodeId);
      return isStopped;
    }),
  takeTurn: procedure("Takes the agent's turn with one call of a tool. Its result will be in the transcript.")
    .input(OfEpisode.extend(FunctionCall.shape).extend({ arguments: z.string().max(MAX_ARGUMENT_CHARS) }))
    .mutation(async ({ ctx: { db, bus }, input: { episodeId, ...call } }) => {
      if (!(await takeOutsideTurn(db, episodeId, call)))
        throw new InputError("It is not the agent's turn in that episode.");
      await bus.queues.enqueue("playEpisode", episodeId);
      await bus.live.publish(`transcript:${episodeId}`);
    }),
});
