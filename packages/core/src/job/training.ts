/** What a runtime reports about training, and asks of a job's environment. */
import { z } from "zod";
import { FunctionCall, Message } from "../episode/messages.ts";

/** All but `tokens` are null when the batch had no signal. */
export const UpdateMetrics = z.object({
  tokens: z.number(),
  loss: z.number().nullable(),
  kl: z.number().nullable(),
  entropy: z.number().nullable(),
  gradNorm: z.number().nullable(),
  learningRate: z.number().optional(),
  /** A token's, from checkpoint 0. Measured only where it is penalized. */
  referenceKl: z.number().optional(),
  /** Of the tokens, those whose importance ratio was over the cap. */
  cappedShare: z.number().optional(),
});
export type UpdateMetrics = z.infer<typeof UpdateMetrics>;

/** Above this KL, the trainer no longer sees the distribution that was sampled from. */
export const KL_WARNING = 0.01;

export const JobStepReport = z.object({
  step: z.int(),
  metrics: UpdateMetrics.extend({
    /** SFT has no rewards. */
    reward: z.number().nullable(),
    tiedShare: z.number().nullable(),
    truncatedShare: z.number(),
    learningRate: z.number(),
    /** By this step and all before it. prime-rl does not count them. */
    usedTokens: z.number().optional(),
    /** Only where training is fitted to a time: the steps that it now expects to take in all. */
    plannedSteps: z.int().optional(),
  }),
  /** The digest of weights that the node has kept at this step. */
  weights: z.string().optional(),
  /** The share of the training that is done, if they were kept to tell whether it is worth going on. */
  check: z.number().optional(),
  samples: z.array(z.object({ messages: z.array(Message), reward: z.number().nullable() })),
});
export type JobStepReport = z.infer<typeof JobStepReport>;

/** An example travels as its index: the sandbox draws it again from the job's seed. */
export const EnvironmentCall = z.discriminatedUnion("op", [
  z.object({ op: z.enum(["prompt", "demonstration", "talks"]), example: z.int() }),
  z.object({ op: z.literal("tools"), example: z.int(), state: z.string(), calls: z.array(FunctionCall) }),
  z.object({ op: z.literal("respond"), example: z.int(), state: z.string(), reply: z.string() }),
  z.object({ op: z.literal("reward"), example: z.int(), state: z.string().optional(), messages: z.array(Message) }),
]);
/** With `redraw`, the example of that number is drawn from another seed. Only the worker sets it. */
export type EnvironmentCall = z.infer<typeof EnvironmentCall> & { redraw?: number };

export interface EnvironmentReply {
  results: unknown[];
  sandboxSeconds: number;
}
