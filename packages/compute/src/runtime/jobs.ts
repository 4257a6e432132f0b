import {
  type EnvironmentCall,
  type EnvironmentReply,
  Fault,
  formatDuration,
  type JobConfig,
  JobCrash,
  type JobStepReport,
  type ToolSchema,
} from "@trainwright/core";
import { z } from "zod";
import { type RuntimeClient, RuntimeRefusal } from "./client.ts";
import { JobEvents } from "./job-events.ts";

export interface TrainingJob {
  id: string;
  config: JobConfig;
  seed: number;
  systemPrompt: string;
  tools: ToolSchema[];
  thinking: boolean;
  /** Whether the job answers a reply in the user's turn. */
  talks?: boolean;
  maxContextTokens: number;
  timeLimitSeconds: number;
  tokenLimit?: number;
  /** Training ends after this step, wherever its schedule has got to. */
  stepLimit?: number;
  /** Training is shortened so that it, and scoring this many items, take these seconds. Weights are kept every so many steps. */
  fit?: { seconds: number; reservedItems: number; pointEvery?: number; checks?: number[] };
  /** Only for the method classify. */
  labels?: { names: string[]; isMulti: boolean };
  /** With this, prime-rl trains the job. */
  primeRlToml?: string;
}

export interface TrainingHooks {
  /** How long past the job's time limit the node may send no event, before it is taken to have hung. */
  graceSeconds?: number;
  answer(calls: EnvironmentCall[]): Promise<EnvironmentReply>;
  /** May be called twice for a step, after a worker rejoins. */
  onStep(report: JobStepReport): Promise<void>;
}

/** Starts a job on a node, or rejoins it there. Its weights stay on the node. Throws a JobCrash if the job is at fault. */
export async function trainOnNode(
  runtime: RuntimeClient,
  { id, config, ...settings }: TrainingJob,
  hooks: TrainingHooks,
): Promise<{ weightsDigest: string; trainSeconds: number }> {
  await runtime.call("PUT", `/jobs/${id}`, z.unknown(), { ...config, ...settings });
  const events = new JobEvents(runtime, id);
  // The trainer keeps the time limit itself, which it cannot do once its thread hangs.
  const silenceSeconds = settings.timeLimitSeconds + (hooks.graceSeconds ?? Number.POSITIVE_INFINITY);
  // A step is stored while the next one's calls are answered, as the node would otherwise wait for it.
  let storingStep = Promise.resolve();
  try {
    for (;;) {
      const event = await events.next(silenceSeconds);
      if (!event) {
        await removeFromNode(runtime, id);
        throw new Fault(
          "node",
          `The trainer at ${runtime.url} has done nothing for ${formatDuration(silenceSeconds)}.`,
        );
      }
      switch (event.kind) {
        case "calls":
          await events.answer(event.number, await hooks.answer(event.calls));
          break;
        case "step":
          await storingStep;
          storingStep = hooks.onStep({
            step: event.step,
            metrics: event.metrics,
            weights: event.weights,
            check: event.check,
            samples: event.samples,
          });
          storingStep.catch(() => {});
          break;
        case "trained":
          return { weightsDigest: event.weights, trainSeconds: event.trainSeconds };
        case "crashed":
          throw new JobCrash(event.message);
        case "refused":
          await removeFromNode(runtime, id);
          throw new RuntimeRefusal(event.code, event.message);
        case "errored":
          // Otherwise a retry on this node would only read the same failure again.
          await removeFromNode(runtime, id);
          throw new Fault("node", `The node at ${runtime.url} failed: ${event.message}`);
      }
    }
  } finally {
    await storingStep;
  }
}

/** Frees the node's memory. If this fails, the node's next job evicts this one anyway. */
export async function removeFromNode(runtime: RuntimeClient, jobId: string): Promise<void> {
  await runtime.call("DELETE", `/jobs/${jobId}`, z.unknown()).catch(() => {});
}
