import {
  EnvironmentCall,
  type EnvironmentReply,
  type JobConfig,
  JobCrash,
  JobStepReport,
  type ToolSchema,
} from "@trainwright/core";
import { z } from "zod";
import type { RuntimeClient } from "./runtime-client.ts";

const POLL_SECONDS = 10;

const number = z.int();
const Events = z.object({
  events: z.array(
    z.discriminatedUnion("kind", [
      z.object({ number, kind: z.literal("calls"), calls: z.array(EnvironmentCall) }),
      JobStepReport.extend({ number, kind: z.literal("step") }),
      z.object({ number, kind: z.literal("trained"), weights: z.string(), trainSeconds: z.number() }),
      z.object({ number, kind: z.enum(["crashed", "errored"]), message: z.string() }),
    ]),
  ),
});

export interface TrainingJob {
  id: string;
  config: JobConfig;
  seed: number;
  systemPrompt: string;
  tools: ToolSchema[];
  thinking: boolean;
  maxContextTokens: number;
  timeLimitSeconds: number;
  /** With this, prime-rl trains the job. */
  primeRlToml?: string;
}

export interface TrainingHooks {
  answer(calls: EnvironmentCall[]): Promise<EnvironmentReply>;
  /** May be called twice for a step, after a worker rejoins. */
  onStep(report: JobStepReport): Promise<void>;
}

/** Starts a job on a node, or rejoins it there, and stores its weights. Throws a JobCrash if the job is at fault. */
export async function trainOnNode(
  node: RuntimeClient,
  { id, config, ...settings }: TrainingJob,
  hooks: TrainingHooks,
): Promise<{ weightsDigest: string; trainSeconds: number }> {
  const path = `/jobs/${id}`;
  await node.call("PUT", path, z.unknown(), { ...config, ...settings });

  for (let after = 0; ; ) {
    const { events } = await node.call("GET", `${path}/events?after=${after}&wait=${POLL_SECONDS}`, Events);
    for (const event of events) {
      after = event.number;
      switch (event.kind) {
        case "calls":
          await node.call("PUT", `${path}/replies/${event.number}`, z.unknown(), await hooks.answer(event.calls));
          break;
        case "step":
          await hooks.onStep({ step: event.step, metrics: event.metrics, samples: event.samples });
          break;
        case "trained":
          await node.storeWeights(event.weights);
          return { weightsDigest: event.weights, trainSeconds: event.trainSeconds };
        case "crashed":
          throw new JobCrash(event.message);
        case "errored":
          // Otherwise a retry on this node would only read the same failure again.
          await removeFromNode(node, id);
          throw new Error(`The node at ${node.url} failed: ${event.message}`);
      }
    }
  }
}

/** Until the job is removed, the node's chat endpoint serves these weights through vLLM. */
export async function serveWithVllm(node: RuntimeClient, digest: string, contextTokens: number): Promise<void> {
  await node.call("PUT", `/vllm/${digest}?context=${contextTokens}`, z.unknown());
}

/** Frees the node's memory. If this fails, the node's next job evicts this one anyway. */
export async function removeFromNode(node: RuntimeClient, jobId: string): Promise<void> {
  await node.call("DELETE", `/jobs/${jobId}`, z.unknown()).catch(() => {});
}
