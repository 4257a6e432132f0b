import { configWarnings, InputError, RunConfig } from "@trainwright/core";
import {
  cancelRun,
  createRun,
  type Db,
  listRuns,
  loadRun,
  pauseRun,
  type RunStatus,
  resumeRun,
  searchEpisodes,
  viewEpisodes,
  viewHeldOutGroups,
  viewJobsOfRun,
  viewOpenGroups,
  viewRun,
  viewStep,
} from "@trainwright/db";
import { tasksOfRun } from "@trainwright/tasks";
import { z } from "zod";
import { type Context, Id, procedure, router, StepNumber } from "./trpc.ts";

const OfRun = z.object({ runId: Id });
const OfStep = OfRun.extend({ step: StepNumber });

async function announce({ bus }: Context, runId: string): Promise<void> {
  await bus.queues.enqueue("advanceRun", runId);
  await bus.live.publish("runs", `run:${runId}`);
}

/** Repeating a transition is harmless. Asking for one that the run is past is an error. */
function transition(apply: (db: Db, runId: string) => Promise<void>, wanted: RunStatus, verb: string) {
  return procedure.input(OfRun).mutation(async ({ ctx, input: { runId } }) => {
    await apply(ctx.db, runId);
    const { status } = await loadRun(ctx.db, runId);
    if (status !== wanted && (status === "completed" || status === "cancelled")) {
      throw new InputError(`Run ${runId} is ${status}, so it cannot be ${verb}.`);
    }
    await announce(ctx, runId);
    return { runId, status };
  });
}

export const runs = router({
  list: procedure.query(({ ctx }) => listRuns(ctx.db)),
  get: procedure.input(OfRun).query(({ ctx, input }) => viewRun(ctx.db, input.runId)),
  openGroups: procedure.input(OfRun).query(({ ctx, input }) => viewOpenGroups(ctx.db, input.runId)),
  heldOutGroups: procedure.input(OfRun).query(({ ctx, input }) => viewHeldOutGroups(ctx.db, input.runId)),
  episodes: procedure.input(OfRun).query(({ ctx, input }) => viewEpisodes(ctx.db, input.runId)),
  search: procedure
    .input(OfRun.extend({ text: z.string().min(1).max(500) }))
    .query(({ ctx, input }) => searchEpisodes(ctx.db, input.runId, input.text)),
  jobs: procedure.input(OfRun).query(({ ctx, input }) => viewJobsOfRun(ctx.db, input.runId)),
  step: procedure.input(OfStep).query(({ ctx, input }) => viewStep(ctx.db, input.runId, input.step)),

  /** With `from`, the run is a fork: it starts from that checkpoint. */
  launch: procedure.input(z.object({ config: RunConfig, from: OfStep.optional() })).mutation(async ({ ctx, input }) => {
    const { played, heldOut } = await tasksOfRun(ctx.db, input.config);
    const taskVersions = Object.fromEntries([...played, ...heldOut].map((task) => [task.name, task.evalVersion()]));
    const runId = await createRun(ctx.db, { ...input, taskVersions });
    await announce(ctx, runId);
    return { runId, warnings: configWarnings(input.config) };
  }),
  pause: transition(pauseRun, "paused", "paused"),
  resume: transition(resumeRun, "running", "resumed"),
  cancel: transition(cancelRun, "cancelled", "cancelled"),
});
