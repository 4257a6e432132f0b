/** Does a real model learn as the agent? It imitates careless nano episodes, and then the outer loop trains it. */
import { randomInt } from "node:crypto";
import type { Api } from "@trainwright/api";
import {
  differenceMargin,
  forkOf,
  formatChange,
  formatScore,
  gainParts,
  habitChanges,
  MAX_SEED,
  splitGain,
} from "@trainwright/core";
import { stretchOf } from "@trainwright/db";
import { TRAINING_SERVICES } from "../../apps/cli/src/with-api.ts";
import { finishedRun } from "./following.ts";
import { rounded, withStack } from "./harness.ts";
import type { Measurement } from "./main.ts";
import { REAL_MODEL } from "./tool-model.ts";

const TARGET = { gain: 0.2, seconds: 5400 };
const TASK = { tasks: ["routing-3"], heldOutFamilies: [] };
const CARELESS = { ...TASK, name: "Careless", mode: "evaluate" as const, steps: 6, groupsPerStep: 1, groupSize: 16 };
const IMITATION = {
  // At temperature 1, two in five of so small a model's episodes hold a garbled token, and those drown the gradient.
  agent: { model: REAL_MODEL, targetModules: ["all-linear"], temperature: 0.85 },
  steps: 40,
  // Every episode is taken, good or bad, so that what GRPO gains is its own.
  imitate: { minReward: -1, batchSize: 2, learningRate: 1e-3 },
  // A garbled episode would otherwise ramble on for many minutes.
  episode: { maxTurns: 6, maxAttempts: 1, maxNudges: 0, maxTurnTokens: 512, maxContextTokens: 2400 },
};
const GRPO = { steps: 8, groupsPerStep: 1, groupSize: 16, maxStepsOffPolicy: 0, learningRate: 6e-5 };
const EVALUATION = { steps: 3, groupsPerStep: 1, groupSize: 16, maxStepsOffPolicy: 0 };

type Run = Awaited<ReturnType<typeof finishedRun>>;

function forked(api: Api, parent: Run, mode: "train" | "evaluate", settings: object): Promise<Run> {
  const config = { ...forkOf(parent.name, parent.config, mode), ...settings, seed: randomInt(MAX_SEED) };
  return finishedRun(api, config, { runId: parent.runId, step: parent.stepsDone });
}

async function rewardsOf(api: Api, { runId }: Run) {
  const { whole } = await api.compare.side({ runId });
  return { count: whole?.episodes, mean: Number(whole?.reward), margin: whole?.margin ?? null };
}

export function realAgent(): Promise<Measurement> {
  return withStack(
    TRAINING_SERVICES,
    async ({ api, db }) => {
      const startedAt = performance.now();
      const seed = randomInt(MAX_SEED);
      const careless = await finishedRun(api, { ...CARELESS, seed });
      const plan = await api.imitation.plan({ runIds: [careless.runId], settings: { ...IMITATION, seed } });
      const imitation = await finishedRun(api, plan.config);
      const untrained = await forked(api, imitation, "evaluate", EVALUATION);
      const grpo = await forked(api, imitation, "train", GRPO);
      const trained = await forked(api, grpo, "evaluate", EVALUATION);
      const seconds = Math.round((performance.now() - startedAt) / 1000);

      const [before, after] = await Promise.all([rewardsOf(api, untrained), rewardsOf(api, trained)]);
      const gain = after.mean - before.mean;
      const margin = Number(differenceMargin(before, after));
      const [first, last] = await Promise.all([untrained, trained].map(({ runId }) => stretchOf(db, { runId })));
      if (!first || !last) throw new Error("An evaluation has no scored episode.");
      const sources = gainParts(first, last, 2).map(({ source, text }) => `${text} came from ${source}`);
      const parts = { careless, imitation, untrained, grpo, trained };
      return {
        value: rounded(gain, 3),
        unit: "more reward than the imitated checkpoint",
        meetsTarget: gain >= TARGET.gain && gain > margin && seconds <= TARGET.seconds,
        details: {
          ...{
            seed,
            model: REAL_MODEL,
            imitated: plan.episodes,
            carelessReward: plan.reward,
            before,
            after,
            margin,
            seconds,
          },
          ...{ split: splitGain(first.episodes, last.episodes), habits: habitChanges(first, last) },
          curve: grpo.steps.map(({ reward }) => rounded(Number(reward), 2)),
          secondsByPart: Object.fromEntries(Object.entries(parts).map(([name, run]) => [name, run.seconds])),
        },
        text: `Reward ${formatScore(before.mean)} to ${formatScore(after.mean)}: ${formatChange(gain)} ± ${formatScore(margin)}, in ${seconds} s. Of that, ${sources.join(", and ")}.`,
      };
    },
    1,
  );
}
