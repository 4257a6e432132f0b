import { type Mode, PLAIN_MODE } from "./mode.ts";

/** Only scores the agent. */
export const evaluate: Mode = {
  ...PLAIN_MODE,
  isOnLeaderboard: true,
  referenceJobs: (config, baseModels) =>
    PLAIN_MODE.referenceJobs(config, baseModels) || (config.suite ? config.tasks.length * config.groupSize : 0),
  runName: ({ agent, suite }) => `Evaluation of ${agent.model}${suite ? ` on ${suite}` : ""}`,
};
