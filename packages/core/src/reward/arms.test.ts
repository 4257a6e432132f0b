import { expect, test } from "vitest";
import { Random } from "../random.ts";
import { armDifference, armResult, type SeedCurve } from "./arms.ts";

const TRIALS = 4000;
const curveOf = (seed: number, rewards: number[]): SeedCurve => ({
  seed,
  steps: rewards.map((reward) => ({
    reward,
    terms: { validation: 0, quality: reward, speed: 0, penalty: 0, verbosity: 0 },
  })),
});

test.each([3, 5, 10])(
  "with %i seeds, an arm's interval, a band and a difference each cover about 95 in 100",
  (seeds) => {
    const random = new Random("coverage", seeds);
    const uniform = () => random.integer(1, 1e9) / 1e9;
    const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
    const covered = { arm: 0, band: 0, difference: 0 };
    for (let trial = 0; trial < TRIALS; trial++) {
      // A seed brings luck to both arms, a run has luck of its own, and so has each step.
      const luck = Array.from({ length: seeds }, () => 0.1 * normal());
      const armAt = (level: number) => {
        const runs = luck.map((shared, seed) => {
          const own = level + shared + 0.05 * normal();
          return curveOf(
            seed,
            [0, 0, 0, 0].map(() => own + 0.05 * normal()),
          );
        });
        return armResult(runs, 4, true);
      };
      const [from, to] = [armAt(0.4), armAt(0.7)];
      const covers = (truth: number, { mean, margin }: { mean: number | null; margin: number | null }) =>
        Number(Math.abs(Number(mean) - truth) <= Number(margin));
      covered.arm += covers(0.7, { mean: to.reward, margin: to.margin });
      covered.band += covers(0.4, from.curve[0] ?? { mean: null, margin: null });
      covered.difference += covers(0.3, armDifference(from, to));
    }
    for (const count of Object.values(covered)) expect(Math.abs(count / TRIALS - 0.95)).toBeLessThan(0.02);
  },
);

test("an agent that learns is judged by its last steps, and one seed has no interval", () => {
  const runs = [curveOf(0, [0, 0, 0.5, 1])];
  expect([armResult(runs, 4, true), armResult(runs, 4, false)]).toMatchObject([
    { from: 3, reward: 0.75, margin: null },
    { from: 1, reward: 0.375 },
  ]);
});
