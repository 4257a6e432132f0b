import type { Files, JobStepReport, Message, Score, Stage } from "@trainwright/core";
import type { Rollout } from "@trainwright/tasks";

export const RUN_CODE_SECONDS = 10;

export interface CodeOutput {
  printed: string;
  error: string | null;
}

export interface Pilot {
  jobId: string;
  /** Null if it crashed. */
  result: Score | null;
  /** Its base model's, on the same items. */
  untrainedScore: number | null;
  errors: string[];
  steps: JobStepReport[];
  plannedSteps: number;
  mistakes: Message[][];
  tokens: number;
  seconds: number;
}

/** For one step. The length of a GRPO rollout is not known until it is sampled, so there the two differ. */
export interface StageTokens extends Pick<Stage, "method" | "steps"> {
  least: number;
  most: number;
}

/** What the lab's tools need of a worker. Nothing that it returns may hold a hidden item, or a selection item's answer. */
export interface Lab {
  runCode(files: Files, code: string): Promise<CodeOutput>;
  /** `seq` is the call's place in the episode. Throws a JobCrash if the environment cannot draw an example. */
  sample(
    files: Files,
    model: { baseModel: string } | { jobId: string },
    request: { count: number; seq: number },
  ): Promise<{ rollouts: Rollout[]; tokens: number }>;
  /** Starts it, and throws `Waiting` until it has ended. `limit` is null if the budget has room for a whole job. */
  pilot(files: Files, request: { limit: number | null; stopAfter?: number; seq: number }): Promise<Pilot>;
  stepsOf(pilotId: string): Promise<JobStepReport[]>;
  /** Throws a JobCrash if the job is at fault. */
  countTokens(files: Files): Promise<StageTokens[]>;
}
