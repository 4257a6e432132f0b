/** The settings that shape how the agent learns from its rewards. */
import { agentOf } from "./agents.ts";
import { learnsFromReward, trainsWeights } from "./modes/index.ts";
import type { Conflicts } from "./modes/mode.ts";
import type { RunSettings } from "./settings.ts";
import { taskWeightsOf } from "./task-weights.ts";

/** Whether some tasks get more groups than their turns would give them. */
export const weighsTasks = (config: RunSettings): boolean =>
  learnsFromReward(config) && (config.taskWeights.length > 0 || config.favourUntied);

/** Steps count from 1. A decay would reach 0 at the step after the last, so that every step trains. */
export function learningRateAt({ learningRate, scheduler, warmupSteps, steps }: RunSettings, step: number): number {
  if (step <= warmupSteps) return (learningRate * step) / (warmupSteps + 1);
  const done = (step - 1 - warmupSteps) / Math.max(1, steps - warmupSteps);
  return learningRate * { constant: 1, linear: 1 - done, cosine: (1 + Math.cos(Math.PI * done)) / 2 }[scheduler];
}

const repeated = (names: string[]) => names.find((name, index) => names.indexOf(name) < index);

export function outerLoopConflicts(config: RunSettings): Conflicts {
  const { backend, isOutside } = agentOf(config.agent.model);
  const isOnTinker = backend === "tinker" && learnsFromReward(config) && trainsWeights(config);
  const twice = (names: string[], advice: string) => {
    const name = repeated(names);
    return name !== undefined && `${name} is listed twice${advice}`;
  };
  const advice = '. To play it more often, list it once and give it a weight, as in taskWeights = ["NAME=2"]';
  return {
    ...(repeated(config.tasks) && { tasks: twice(config.tasks, advice) }),
    ...(repeated(config.families) && { families: twice(config.families, advice) }),
    taskWeights: twice(
      taskWeightsOf(config).map(([name]) => name),
      "",
    ),
    klPenalty: isOnTinker && config.klPenalty > 0 && "this needs an agent on our own runtime, and not on Tinker",
    maxRatio:
      isOnTinker &&
      config.loss === "ppo" &&
      config.maxRatio > 0 &&
      "Tinker's ppo has no cap. Set this to 0, or use the loss importance_sampling",
    "reward.tokenPenalty": isOutside && config.reward.tokenPenalty > 0 && "an MCP client's tokens cannot be counted",
  };
}
