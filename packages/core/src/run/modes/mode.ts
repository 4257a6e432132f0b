import { SCALE_SEEDS } from "../../reward/scale.ts";
import type { RunSettings } from "../settings.ts";
import { playsInstances } from "../suites.ts";

/** Settings that are each allowed, but not together, by the key to change. */
export type Conflicts = Record<string, string | false>;

/**
 * What a kind of run means to those who only read its config: forms, views, estimates and exports. They ask these
 * questions, and never test the mode's name. How a run moves on is in the engine's table of the same names.
 */
export interface Mode {
  /** The learner that makes each step's checkpoint. "chosen" is the one that the config names. */
  learner: "chosen" | "sft" | "none";
  /** False if it trains no job, and so needs no task, node or baseline. */
  playsTasks: boolean;
  /** Its product is the best job's model. So jobs are scored on selection items, none is pruned, and it may end early. */
  seeksModel: boolean;
  /** Each of its jobs names the one type of GPU that it may run on. */
  pinsGpus: boolean;
  /** It plays nothing, and tries each service alone. So it starts even where a key or the budget is missing. */
  triesLinks: boolean;
  /** Ranked runs replay errored episodes, so that every agent has the same count. */
  isOnLeaderboard: boolean;
  /** Its jobs are copies of one that has run. They come with the run, which therefore cannot be launched from a config. */
  repeatsJob: boolean;
  /** The table of the config that only this mode reads. */
  section: "tune" | "imitate" | null;
  runName(config: RunSettings): string;
  /** Laid over the preset. */
  defaults(hasChosenAgent: boolean): Record<string, unknown>;
  conflicts(config: RunSettings): Conflicts;
  /** How many jobs it trains that no episode wrote. */
  referenceJobs(config: RunSettings, baseModels: number): number;
}

/** A run that plays episodes for some steps, and learns nothing. Each mode says how it differs. */
export const PLAIN_MODE: Omit<Mode, "runName"> = {
  learner: "none",
  playsTasks: true,
  seeksModel: false,
  pinsGpus: false,
  triesLinks: false,
  isOnLeaderboard: false,
  repeatsJob: false,
  section: null,
  defaults: () => ({}),
  conflicts: ({ steps }) => ({ steps: steps === 0 && "must be at least 1" }),
  // Each group's instance needs its starting job and its solved one.
  referenceJobs: (config) => (playsInstances(config) ? 2 * SCALE_SEEDS * config.steps * config.groupsPerStep : 0),
};
