import { agentOf, InputError, readReply, writerOf } from "@trainwright/core";
import { loadRequest, loadRun, takeOutsideReply, viewPlaybooks } from "@trainwright/db";
import { skillFolder } from "@trainwright/exports";
import { z } from "zod";
import { announce } from "../launch.ts";
import { Id, OfStep, procedure, router } from "../trpc.ts";

const MAX_REPLY_CHARS = 200_000;

export const playbooks = router({
  get: procedure("A run's playbook at each step, with its gain, and the edits that were proposed.")
    .input(z.object({ runId: Id }))
    .query(({ ctx, input }) => viewPlaybooks(ctx.db, input.runId)),
  request: procedure("All that a step's writer is sent.")
    .input(OfStep)
    .query(({ ctx, input }) => loadRequest(ctx.db, input.runId, input.step)),
  skill: procedure("A step's playbook as the files of an Agent Skill, for a folder of this `name`.")
    .input(OfStep.extend({ name: z.string().optional() }))
    .query(({ ctx, input }) => skillFolder(ctx.db, input.runId, input.step, input.name)),
  reply: procedure(
    "Answers a step's request, where an MCP client is the writer. A reply that cannot be read is refused.",
  )
    .input(OfStep.extend({ reply: z.string().max(MAX_REPLY_CHARS) }))
    .mutation(async ({ ctx, input: { runId, step, reply } }) => {
      const [{ config }, read] = [await loadRun(ctx.db, runId), readReply(reply)];
      if (writerOf(config) || !agentOf(config.agent.model).isOutside)
        throw new InputError("This run's playbook is not written from outside.");
      if ("problem" in read) throw new InputError(`The reply cannot be read. ${read.problem} Send it again.`);
      if (!(await takeOutsideReply(ctx.db, runId, step, reply)))
        throw new InputError(`Step ${step} does not wait for edits.`);
      await announce(ctx, runId);
    }),
});
