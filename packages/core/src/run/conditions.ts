/** What an evaluation is played under. Two can be ranked against each other only if all of it is the same. */
import { BRIEF_TEXTS } from "../episode/briefs.ts";
import type { SettingProblem } from "../errors.ts";
import { deriveSeed } from "../random.ts";
import { DEFAULT_RUN_CONFIG, RunConfig } from "./config.ts";
import type { RunConfigInput } from "./settings.ts";
import { type SuiteName, suiteOf } from "./suites.ts";

const sorted = (value: object) => JSON.stringify(Object.entries(value).sort());
const editedAs = (text: string) => `edited, as ${deriveSeed(text).toString(36)}`;

/** By the key of each setting, in words. */
export function conditionsOf(config: RunConfig): Record<string, string> {
  const { episode, reward, jobMethods } = config;
  const own = BRIEF_TEXTS[episode.brief][episode.briefVersion - 1];
  const template = sorted(episode.template);
  return {
    "episode.brief": `${episode.brief} ${episode.briefVersion}`,
    "episode.instructions": episode.instructions === own?.instructions ? "the brief's" : editedAs(episode.instructions),
    "episode.template": template === sorted(own?.template ?? {}) ? "the brief's" : editedAs(template),
    "episode.tools": episode.tools.toSorted().join(", "),
    "episode.maxAttempts": String(episode.maxAttempts),
    "episode.labJobs": String(episode.labJobs),
    jobMethods: jobMethods.toSorted().join(", ") || "the task's",
    ...Object.fromEntries(Object.entries(reward).map(([key, value]) => [`reward.${key}`, String(value)])),
    ...(suiteOf(config) && {
      tasks: config.tasks.join(", "),
      baseModels: config.baseModels.join(", ") || "the task's",
      repeats: String((config.steps * config.groupsPerStep * config.groupSize) / config.tasks.length),
      "episode.maxTurns": String(episode.maxTurns),
      "episode.maxNudges": String(episode.maxNudges),
    }),
  };
}

/** How a run's conditions differ from its suite's, or outside a suite from the defaults. */
export function differencesOf(config: RunConfig): string[] {
  const { suite, suiteVersion } = config;
  const usual = conditionsOf(suite ? RunConfig.parse({ suite, suiteVersion }) : DEFAULT_RUN_CONFIG);
  return Object.entries(conditionsOf(config))
    .filter(([key, value]) => value !== usual[key])
    .map(([key, value]) => `${key}: ${value}`);
}

export function suiteWarnings(config: RunConfig): string[] {
  const differences = config.suite ? differencesOf(config) : [];
  return differences.length > 0
    ? [`It differs from the suite ${config.suite}, and so gets a board of its own. ${differences.join("; ")}.`]
    : [];
}

/** Results under such rules keep their boards. A new run would be played by today's, and stand beside them unfairly. */
export function retiredRules({ suite, suiteVersion, episode }: RunConfig): SettingProblem[] {
  const message = "version 1 let a lucky pilot take the hidden eval, and is played no more. Use the latest.";
  if (suiteOf({ suite, suiteVersion })?.labVersion === 1) return [{ key: "suiteVersion", message }];
  return episode.brief === "lab" && episode.briefVersion === 1 ? [{ key: "episode.briefVersion", message }] : [];
}

/** Keeps of a run's settings only what is not the suite's to say. */
export function inSuite(suite: SuiteName, config: RunConfigInput): RunConfigInput {
  const { preset, name, seed, freshItems, agent, nodes, budgetUsd, keep, episode, learner, playbook } = config;
  const { maxTurnTokens, maxContextTokens } = episode ?? {};
  return {
    suite,
    preset,
    name,
    seed,
    freshItems,
    agent,
    nodes,
    budgetUsd,
    keep,
    ...{ learner, playbook },
    episode: { maxTurnTokens, maxContextTokens },
  };
}
