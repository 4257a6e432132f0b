import { policyRuntime } from "@trainwright/agents";
import type { TrialResult } from "@trainwright/db";
import { COLUMNS, finishTrial, loadJob, methodOf } from "@trainwright/db";
import { environmentsIn } from "@trainwright/harness";
import { findTask, greedyModel, type Item } from "@trainwright/tasks";
import type { Engine } from "../context.ts";
import { type Holder, leaseKey, runLeased } from "../work/leased-work.ts";

/** Puts a user's input to a job's model, before and after training. It takes no node, so no job delays it. */
export async function tryModel(engine: Engine, id: string): Promise<void> {
  await runLeased(engine, {
    key: leaseKey("tryModel", id),
    runId: null,
    perform: (holder) => ask(engine, id, holder),
    giveUp: (tx, error) => finishTrial(tx, id, { error }),
  });
  await engine.bus.live.publish(`trial:${id}`);
}

async function ask(engine: Engine, id: string, holder: Holder): Promise<void> {
  const trial = await engine.db.trial.findFirst({ where: { id, finishedAt: null } });
  if (!trial) return;
  const job = await loadJob(engine.db, trial.jobId);
  const { baseModel, weightsDigest } = job;
  if (!baseModel || !weightsDigest)
    return holder.write((tx) => finishTrial(tx, id, { error: "The model has been deleted." }));
  const task = await findTask(engine.db, job.task, job.datasetVersion);
  const runtime = policyRuntime(engine, holder.signal);

  const talkTo = async (digest?: string) => {
    const item = {
      callTool: () => "",
      ...task.devItems()[trial.example],
      prompt: COLUMNS.trial.input.decode(trial.inputJson),
    };
    const ask = greedyModel(task, runtime.chatEndpoint(baseModel, digest));
    const [played] = await task.evaluator(task, [{ answer: "", index: 0, ...item } as Item], {
      ask,
      open: environmentsIn(engine.sandbox),
      verifiers: engine.verifiers,
    });
    return { messages: played?.messages.slice(2) ?? [], cutOff: played?.answer === null };
  };
  const result: TrialResult = {
    before: methodOf(job) === "classify" ? { messages: [], cutOff: false } : await talkTo(),
    after: await runtime.withWeights(weightsDigest, () => talkTo(weightsDigest)),
  };
  await holder.write((tx) => finishTrial(tx, id, { result }));
}
