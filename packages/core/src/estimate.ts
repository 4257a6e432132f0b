/** How long a run will take, and what it will cost. */
import { apiAgentOf } from "./api-agents.ts";
import { agentCostUsd, timeCostUsd } from "./prices.ts";
import type { RunConfig } from "./run-config.ts";

/** What an episode of an earlier, similar run took on average. */
export interface Experience {
  runId: string;
  name: string;
  /** The run's time, shared among all the episodes of a step. */
  seconds: number;
  inputTokens: number | null;
  outputTokens: number | null;
  agentCostUsd: number | null;
  nodeCostUsd: number | null;
}

export interface Limits {
  timeLimitSeconds: number;
  heldOutTasks: number;
  /** Each node's price by the hour. */
  nodePrices: (number | null)[];
}

export interface Estimate {
  episodes: number;
  seconds: number | null;
  costUsd: number | null;
  /** Null if there was no similar run. The figures are then the most that the limits allow. */
  basis: { runId: string; name: string } | null;
}

const times = (count: number, each: number | null) => (each === null ? null : count * each);
const plus = (a: number | null, b: number | null) => (a === null || b === null ? null : a + b);

export function estimateRun(config: RunConfig, limits: Limits, known: Experience | null): Estimate {
  const { steps, groupsPerStep, groupSize, heldOutEvery, agent, episode } = config;
  const trained = steps * groupsPerStep * groupSize;
  const episodes = trained + (Math.ceil(steps / heldOutEvery) + 1) * limits.heldOutTasks * groupSize;
  const isApi = apiAgentOf(agent.model) !== null;

  if (known) {
    const { runId, name, inputTokens, outputTokens } = known;
    const repriced =
      inputTokens === null || outputTokens === null ? null : agentCostUsd(agent, inputTokens, outputTokens);
    const costUsd = times(episodes, plus(isApi ? repriced : known.agentCostUsd, known.nodeCostUsd));
    return { episodes, seconds: trained * known.seconds, costUsd, basis: { runId, name } };
  }
  const { nodePrices, timeLimitSeconds } = limits;
  const hasPrices = nodePrices.length > 0 && !nodePrices.includes(null);
  const nodeCost = timeCostUsd(hasPrices ? Math.max(...nodePrices.map(Number)) : null, timeLimitSeconds);
  const turnCost = isApi ? agentCostUsd(agent, episode.maxContextTokens, episode.maxTurnTokens) : 0;
  return {
    episodes,
    seconds: nodePrices.length > 0 ? (episodes * timeLimitSeconds) / nodePrices.length : null,
    costUsd: times(episodes, plus(times(episode.maxTurns, turnCost), nodeCost)),
    basis: null,
  };
}
