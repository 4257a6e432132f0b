/** What it means for a run that its tasks have instances. */
import { deriveSeed } from "../random.ts";
import { learnsFromReward, modeOf } from "./modes/index.ts";
import type { Conflicts } from "./modes/mode.ts";
import type { RunSettings } from "./settings.ts";
import { hasInstances, INSTANCE_LAB_JOBS, namedIn } from "./suites.ts";

/** The first version of the lab that can set out an instance. */
const LEAST_LAB = 3;
/** A suite's instances count from 1. Those of other evaluations, those that check a playbook and those for training each have a range apart. */
const FIRST = { evaluation: 1001, check: 100_000, training: 1_000_000 };

/** Laid over a preset. The reward is the gain on the instance's scale, and nothing else. */
export const INSTANCE_SETTINGS = {
  heldOutFamilies: [],
  episode: { brief: "lab", labJobs: INSTANCE_LAB_JOBS, maxTurns: 60 },
  reward: { validationWeight: 0, qualityWeight: 1, speedWeight: 0, noAttemptPenalty: 0 },
};

export function instanceConflicts(config: RunSettings): Conflicts {
  const names = [...namedIn(config), ...(learnsFromReward(config) ? config.heldOutFamilies : [])];
  if (!modeOf(config).playsTasks || !names.some(hasInstances)) return {};
  const { episode, baseModels, reward } = config;
  return {
    tasks: names.every(hasInstances)
      ? !modeOf(config).isOnLeaderboard &&
        !learnsFromReward(config) &&
        "a task with instances is only for training or evaluating an agent"
      : "tasks with instances have a reward of their own, so a run cannot mix them with others, held out or not",
    "episode.brief":
      (episode.brief !== "lab" || episode.briefVersion < LEAST_LAB) &&
      `a task with instances needs the lab, from version ${LEAST_LAB}`,
    baseModels: baseModels.some((model) => model !== "nano-large") && "an instance's jobs are for nano-large",
    "reward.qualityWeight": reward.qualityWeight !== 1 && "must be 1, as an instance's reward is its gain",
  };
}

/**
 * The instance for a task's `round`-th group, from 0. Evaluations take the same ones whatever their seed, so that they
 * can be compared in pairs, and so does each checkpoint on a held-out task.
 */
export function instanceFor(config: RunSettings, round: number, isHeldOut: boolean): number {
  if (config.suite) return round + 1;
  if (isHeldOut || !learnsFromReward(config)) return FIRST.evaluation + round;
  return FIRST.training + (deriveSeed(config.seed, "instances") >>> 1) + round;
}

export function instanceToCheck({ seed }: RunSettings, pair: number): number {
  return FIRST.check + ((deriveSeed(seed, "checks") + pair) % (FIRST.training - FIRST.check));
}

/** What tells a suite's episodes on one task apart. */
export const placeInTask = ({ instance, episode }: { instance?: number; episode: number }): string =>
  instance === undefined ? `episode ${episode}` : `instance ${instance}`;
