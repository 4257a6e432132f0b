import { expect, test } from "vitest";
import { computeReward, RewardSettings, type TrainedScores, trainedScores } from "./reward.ts";

const settings = RewardSettings.parse({});
const rewardOf = (scores: Partial<TrainedScores>, attempts = 1) => {
  const trained = { post: 0.8, bestPre: 0.2, trainSeconds: 15, timeLimitSeconds: 60, ...scores };
  return computeReward({ attempts, valid: true, trained }, settings);
};

test("a worked example", () => {
  expect(rewardOf({}, 2)).toEqual({
    validation: 0.9,
    uplift: expect.closeTo(0.75, 9),
    quality: expect.closeTo(0.7625, 9),
    speed: expect.closeTo(0.5625, 9),
    penalty: 0,
    verbosity: 0,
    reward: expect.closeTo(0.800625, 9),
  });
});

test("a crashed job keeps its validation, and has no uplift rather than a zero one", () => {
  const crashed = computeReward({ attempts: 1, valid: true, trained: null }, settings);
  expect(crashed).toEqual({
    reward: 0.35,
    validation: 1,
    quality: 0,
    speed: 0,
    penalty: 0,
    verbosity: 0,
    uplift: null,
  });
});

test("never submitting is worse than never being valid", () => {
  const after = (attempts: number) => computeReward({ attempts, valid: false, trained: null }, settings).reward;
  expect([after(0), after(4)]).toEqual([-0.1, 0]);
});

test.each([
  ["does nothing, at once", { post: 0.2, trainSeconds: 0 }],
  ["makes the model worse", { post: 0.1 }],
  ["matches a perfect baseline", { post: 1, bestPre: 1 }],
])("a job that %s earns no uplift and no speed", (_, scores) => {
  expect(rewardOf(scores)).toMatchObject({ uplift: 0, speed: 0, quality: 0.25 * scores.post });
});

test("speed stops at 0 past the time limit", () => {
  expect(rewardOf({ trainSeconds: 90 }).speed).toBe(0);
});

test("every number is a setting", () => {
  const weights = { validationWeight: 0.5, qualityWeight: 0.25, speedWeight: 1 };
  const own = RewardSettings.parse({ ...weights, attemptDecay: 0.5, upliftShare: 0, noAttemptPenalty: -1 });
  const trained = { post: 0.75, bestPre: 0.5, trainSeconds: 30, timeLimitSeconds: 60 };
  expect(computeReward({ attempts: 3, valid: true, trained }, own).reward).toBe(0.125 + 0.1875 + 0.25);
  expect(computeReward({ attempts: 0, valid: false, trained: null }, own).reward).toBe(-1);
});

test("a score of 0 is a score, and a missing one is not", () => {
  expect(trainedScores({ post: 0, bestPre: 0, trainSeconds: 0 }, 60)).toMatchObject({ post: 0 });
  expect(trainedScores({ post: null, bestPre: 0.4, trainSeconds: 1 }, 60)).toBeNull();
});
