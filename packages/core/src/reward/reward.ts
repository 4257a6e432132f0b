import { z } from "zod";
import { clamp, sum } from "../statistics.ts";
import { gainOn, type Scale } from "./scale.ts";

const share = z.number().min(0).max(1);

export const RewardSettings = z.strictObject({
  validationWeight: share.default(0.35),
  qualityWeight: share.default(0.6),
  speedWeight: share.default(0.05),
  attemptDecay: share.default(0.9),
  upliftShare: share.default(0.75),
  noAttemptPenalty: z.number().min(-1).max(0).default(-0.1),
  /** Taken off for each thousand tokens that the agent writes. */
  tokenPenalty: z.number().min(0).max(100).default(0),
});
export type RewardSettings = z.infer<typeof RewardSettings>;

export const Weights = z.strictObject({ validationWeight: share, qualityWeight: share, speedWeight: share });
export type Weights = z.infer<typeof Weights>;

export const TERMS = ["validation", "quality", "speed", "penalty", "verbosity"] as const;
export type Terms = Record<(typeof TERMS)[number], number>;

/** Those that these runs have a use for. */
export const termsOf = (configs: { reward: RewardSettings }[]): (keyof Terms)[] =>
  TERMS.filter((term) => term !== "verbosity" || configs.some(({ reward }) => reward.tokenPenalty > 0));

/** What each component adds to the reward. */
export function weigh({ validation, quality, speed, penalty, verbosity }: Terms, weights: Weights): Terms {
  return {
    validation: weights.validationWeight * validation,
    quality: weights.qualityWeight * quality,
    speed: weights.speedWeight * speed,
    penalty,
    verbosity,
  };
}

export const total = (terms: Terms): number => sum(TERMS.map((term) => terms[term]));

export interface TrainedScores {
  post: number;
  bestPre: number;
  trainSeconds: number;
  timeLimitSeconds: number;
  /** Of its limit on tokens. Where there is one, speed is judged by this, which no machine changes. */
  tokenShare?: number;
}

export interface Outcome {
  attempts: number;
  valid: boolean;
  /** Null unless the job succeeded. */
  trained: TrainedScores | null;
}

export interface RewardBreakdown extends Terms {
  reward: number;
  uplift: number | null;
}

export function computeReward(outcome: Outcome, settings: RewardSettings): RewardBreakdown {
  const { attempts, valid, trained } = outcome;
  const validation = valid ? settings.attemptDecay ** (attempts - 1) : 0;
  const { quality, speed, uplift } = trained ? jobTerms(trained, settings) : { quality: 0, speed: 0, uplift: null };
  const penalty = attempts === 0 ? settings.noAttemptPenalty : 0;
  const terms = { validation, quality, speed, penalty, verbosity: 0 };
  return { reward: total(weigh(terms, settings)), ...terms, uplift };
}

/** On an instance, only the gain counts. It also stands as the uplift, which is there measured from the starting job. */
export function instanceReward(scale: Scale, post: number | null): RewardBreakdown {
  const gain = gainOn(scale, post);
  const terms = { validation: 0, quality: gain, speed: 0, penalty: 0, verbosity: 0 };
  return { reward: gain, ...terms, uplift: post === null ? null : gain };
}

export function withTokenPenalty(earned: RewardBreakdown, tokens: number, settings: RewardSettings): RewardBreakdown {
  const verbosity = 0 - (settings.tokenPenalty * tokens) / 1000;
  return { ...earned, verbosity, reward: earned.reward + verbosity };
}

/** What a job earns that is valid at once, picks the best base model and teaches it nothing. */
export function idleReward(bestPre: number, settings: RewardSettings): number {
  const trained = { post: bestPre, bestPre, trainSeconds: 0, timeLimitSeconds: 1 };
  return computeReward({ attempts: 1, valid: true, trained }, settings).reward;
}

function jobTerms(trained: TrainedScores, settings: RewardSettings) {
  const { post, bestPre, trainSeconds, timeLimitSeconds, tokenShare } = trained;
  const uplift = bestPre >= 1 ? 0 : clamp((post - bestPre) / (1 - bestPre), 0, 1);
  return {
    uplift,
    quality: (1 - settings.upliftShare) * post + settings.upliftShare * uplift,
    speed: uplift * clamp(1 - (tokenShare ?? trainSeconds / timeLimitSeconds), 0, 1),
  };
}

/** What the reward needs from a stored job. Null unless it was trained and scored. */
export function trainedScores(
  job: Record<"post" | "bestPre" | "trainSeconds", number | null> &
    Partial<Record<"tokens" | "tokenLimit", number | null>>,
  timeLimitSeconds: number,
): TrainedScores | null {
  const { post, bestPre, trainSeconds, tokens, tokenLimit } = job;
  if (post === null || bestPre === null || trainSeconds === null) return null;
  return {
    post,
    bestPre,
    trainSeconds,
    timeLimitSeconds,
    ...(tokenLimit && { tokenShare: Number(tokens) / tokenLimit }),
  };
}
