/** What an estimate takes for granted until something has been measured. docs/cloud.md says where each is from. */
import type { TaskSummary } from "../job/task-summary.ts";
import { agentOf } from "../run/agents.ts";
import type { RunConfig } from "../run/config.ts";
import { learnsFromReward } from "../run/modes/index.ts";
import { NANO_AGENT } from "../run/settings.ts";
import { mean } from "../statistics.ts";
import type { Usage } from "./prices.ts";
import { between, exactly, mapRange, type Range } from "./range.ts";

/** Secure Cloud, for one GPU, as others reported it in November 2026. */
export const GPU_USD_PER_HOUR: Record<string, number> = {
  "NVIDIA RTX A5000": 0.27,
  "NVIDIA A40": 0.59,
  "NVIDIA GeForce RTX 4090": 0.89,
  "NVIDIA RTX A6000": 0.49,
};

export const BOOT_SECONDS = between(120, 360, 600);
/** What is paid for pods that fail or stand idle while a run is held up, over what is paid for the rest. */
export const LOST_SHARE = between(0, 0.05, 0.33);
/** The share of episodes that end in a job which no earlier episode has had trained. */
export const jobShareOf = ({ agent }: RunConfig): Range =>
  agent.model === NANO_AGENT ? between(0.45, 0.58, 0.8) : between(0.6, 0.8, 1);

/** Once it has learned from this many episodes, the nano agent mostly repeats its best jobs, which train only once. */
export const NANO_REPEATS = { afterEpisodes: 120, newShare: 0.3 };

/** How many of a run's first `episodes` count as new work. For any agent but a nano one that learns, all do. */
export function newEpisodes(config: RunConfig, episodes: number): number {
  const repeats = config.agent.model === NANO_AGENT && learnsFromReward(config) && config.learningRate > 0;
  const late = repeats ? Math.max(0, episodes - NANO_REPEATS.afterEpisodes) : 0;
  return episodes - late * (1 - NANO_REPEATS.newShare);
}

/** The share of the agent's input that its provider reads from a cache. */
export const CACHED_SHARE = between(0, 0.5, 0.85);
/** What a judge reads and writes in an eval. */
export const judgeUsage = (items: number): Usage => ({ inputTokens: 400 * items, outputTokens: 30 * items });

/** What a playbook's writer reads and writes in a step. */
export const WRITER_TOKENS = { inputTokens: between(10e3, 35e3, 50e3), outputTokens: between(500, 3000, 12e3) };

/** An episode's first prompt, and the agent's own turns, as shares of its context at the end. */
export const [BRIEF_SHARE, WRITTEN_SHARE] = [0.25, 0.3];

export interface EpisodeAssumptions {
  turns: Range;
  /** At the episode's end. */
  contextTokens: Range;
  playSeconds: Range;
  updateSeconds: Range;
}

export function assumedEpisode({ agent, episode }: RunConfig): EpisodeAssumptions {
  const pace = agentOf(agent.model).isHosted
    ? { playSeconds: between(60, 180, 420), updateSeconds: between(30, 120, 300) }
    : agent.model === NANO_AGENT
      ? { playSeconds: between(0.05, 0.1, 0.2), updateSeconds: between(0.1, 0.3, 1) }
      : { playSeconds: between(5, 20, 120), updateSeconds: between(10, 60, 300) };
  const length = episode.brief === "lab" ? 2 : 1;
  return {
    ...pace,
    turns: mapRange(between(6, 12, 24), (turns) => Math.min(length * turns, episode.maxTurns)),
    contextTokens: mapRange(between(8e3, 16e3, 32e3), (tokens) => Math.min(length * tokens, episode.maxContextTokens)),
  };
}

export interface JobAssumptions {
  /** On its node, with its eval. */
  jobSeconds: Range;
  /** To load a base model, and score it untrained on one task. */
  baselineSeconds: Range;
}

export function assumedJob({ size, timeLimitSeconds }: TaskSummary, baseModel: string): JobAssumptions {
  const ofLimit = (shares: Range) => mapRange(shares, (share) => share * timeLimitSeconds);
  if (baseModel.startsWith("nano-"))
    return { jobSeconds: ofLimit(between(0.0125, 0.025, 0.05)), baselineSeconds: between(0.5, 1, 3) };
  const jobSeconds = size === "full" ? mapRange(between(12, 18, 27), (minutes) => 60 * minutes) : null;
  return { jobSeconds: jobSeconds ?? ofLimit(between(0.1, 0.3, 0.9)), baselineSeconds: between(30, 120, 300) };
}

/** Which GPU a pod gets depends on the day's stock. The ends have half of the time on the cheapest, or the dearest. */
export function mixedPrice(prices: readonly number[]): Range {
  if (new Set(prices).size === 1) return exactly(Number(prices[0]));
  const likely = Number(mean(prices));
  return between((likely + Math.min(...prices)) / 2, likely, (likely + Math.max(...prices)) / 2);
}
