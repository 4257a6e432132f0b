import { expect, test } from "vitest";
import { splitGain } from "../reward/habits.ts";
import { total } from "../reward/reward.ts";
import { mean } from "../statistics.ts";
import { describeLearning, type Stretch } from "./summary.ts";

/** Of 48 episodes, the first `valid` have a job of this quality, and the first `onLarge` of those chose that model. */
function stretch(from: number, { valid = 48, quality = 0.2, onLarge = 0, attempts = 1, verbosity = 0 }): Stretch {
  const episodes = Array.from({ length: 48 }, (_, index) => {
    const job = index < valid ? { id: `${index}`, baseModel: index < onLarge ? "large" : null } : null;
    const earned = job
      ? { validation: 0.4 - 0.1 * attempts, quality, penalty: 0 }
      : { validation: 0, quality: 0, penalty: -0.1 };
    const terms = { ...earned, speed: 0, verbosity };
    return { terms, job, attempts: job ? attempts : 0, uplift: null, usedBaselines: false, primeRlKeys: [] };
  });
  const reward = Number(mean(episodes.map(({ terms }) => total(terms))));
  return { from, to: from + 2, episodes, reward, margin: 0.06, learningRate: from / 1000 };
}

test("a change within the noise is not told as learning", () => {
  expect(describeLearning(stretch(1, {}), stretch(8, { quality: 0.25 }))).toEqual([
    "The agent's reward went from 0.50 in steps 1–3 to 0.55 in steps 8–10, which is within the noise between episodes.",
  ]);
});

test("a clear change is split into its sources, and each share comes with its count", () => {
  const first = stretch(1, { valid: 24, onLarge: 6 });
  expect(describeLearning(first, stretch(8, { quality: 0.6, onLarge: 48 }))).toEqual([
    "The agent's reward rose from 0.20 in steps 1–3 to 0.90 in steps 8–10.",
    expect.stringMatching(
      /^Of that, \+0.40 came from how often its jobs were valid and \+0.30 ± 0.\d\d came from how good/,
    ),
    "The share of valid jobs that chose large went from 25% (6 of 24) to 100% (48 of 48).",
    "The share of episodes that submitted a valid job went from 50% (24 of 48) to 100% (48 of 48).",
    "The share of episodes that were valid at the first attempt went from 50% (24 of 48) to 100% (48 of 48).",
    "Its jobs' median learning rate went from 0.001 to 0.008.",
  ]);
});

test.each([
  [{ valid: 24 }, [0.3, 0, 0]],
  [{ valid: 0 }, [0.6, 0, 0]],
  [{ attempts: 2 }, [0.1, 0, 0]],
  [{ quality: 0.05 }, [0, 0.15, 0]],
  [{ verbosity: -0.2 }, [0, 0, 0.2]],
])("from %j, the gain from more valid jobs, better ones and fewer tokens is %j", (first, parts) => {
  const { moreValid, better, verbosity } = splitGain(stretch(1, first).episodes, stretch(8, {}).episodes);
  expect([moreValid, better.mean, verbosity]).toEqual(parts.map((part) => expect.closeTo(part, 9)));
});
