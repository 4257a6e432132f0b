/** A run's whole config: its settings, laid over its preset and checked against each other. */
import { z } from "zod";
import { DEFAULT_INSTRUCTIONS, DEFAULT_TEMPLATE } from "../episode/defaults.ts";
import type { SettingProblem } from "../errors.ts";
import type { Files } from "../job/files.ts";
import { playbookConflicts } from "../playbook/rules.ts";
import { usesPlaybook } from "../playbook/settings.ts";
import { agentOf } from "./agents.ts";
import { isPriced } from "./api-model.ts";
import { instanceConflicts } from "./instances.ts";
import { learnsFromReward, modeOf, trainsWeights } from "./modes/index.ts";
import type { Conflicts } from "./modes/mode.ts";
import { isOnRunpod, isOnSlurm } from "./node-settings.ts";
import { outerLoopConflicts } from "./outer-loop.ts";
import { withPreset } from "./presets.ts";
import { NANO_AGENT, type RunConfigInput, RunSettings } from "./settings.ts";
import { playsInstances, suiteOf } from "./suites.ts";

export type RunConfig = RunSettings;

function conflicts(config: RunConfig): Conflicts {
  const { mode, steps, agent, tune, nodes } = config;
  const { backend, model, isHosted, isTrainable, isOutside, provider } = agentOf(agent.model);
  // A chat API may have list prices, so its launch checks this.
  const needsPrices = config.budgetUsd !== undefined && steps > 0 && isHosted && !provider;
  const tooFewGpus = (gpus: number) => config.trainer === "prime-rl" && gpus < 2 && "prime-rl needs two GPUs";
  return {
    mode:
      trainsWeights(config) && !isTrainable
        ? 'this agent has no weights to train. Use evaluate, or learner = "playbook"'
        : isOutside &&
          !modeOf(config).isOnLeaderboard &&
          !learnsFromReward(config) &&
          "an MCP client can only be evaluated, or learn a playbook",
    suite: config.suite !== undefined && !modeOf(config).isOnLeaderboard && "a suite is played in mode evaluate",
    suiteVersion: config.suiteVersion !== undefined && !suiteOf(config) && "the suite has no such version",
    trainer:
      config.suite !== undefined &&
      config.trainer !== "built-in" &&
      "only the built-in trainer counts a suite's tokens",
    ...modeOf(config).conflicts(config),
    ...instanceConflicts(config),
    ...playbookConflicts(config),
    ...outerLoopConflicts(config),
    budgetUsd:
      needsPrices &&
      (isPriced(agent)
        ? trainsWeights(config) &&
          agent.trainPriceUsdPerMillion === undefined &&
          "a budget needs the agent's training price"
        : "a budget needs the agent's input and output prices"),
    "nodes.gpusPerPod": isOnRunpod(config) && tooFewGpus(nodes.gpusPerPod),
    "nodes.slurm.gpus": isOnSlurm(config) && tooFewGpus(nodes.slurm.gpus),
    "agent.loraRank":
      backend === "tinker" && !Number.isInteger(Math.log2(agent.loraRank)) && "Tinker needs a power of 2",
    "agent.model": model === "" && `name a model after "${agent.model}"`,
    "agent.baseUrl":
      !provider && agent.baseUrl !== undefined && 'only a model named "openai:…" or "anthropic:…" has a URL',
    "agent.reasoningEffort":
      !provider && agent.reasoningEffort !== undefined && "this is for a chat API. Use agent.thinking",
    "agent.extraBody": !provider && agent.extraBody !== undefined && "this is only for a chat API",
    "tune.compare.baseUrl":
      tune.compare?.baseUrl !== undefined && !tune.compare.model && "name the model to compare with",
    "tune.minutes": tune.minutes !== undefined && mode !== "tune" && "this is only for mode tune",
    "tune.only":
      tune.only === "classifier"
        ? steps > 0 && "an agent trains only language models"
        : tune.only !== undefined && tune.encoder !== undefined && "an encoder is for a classifier",
    "tune.budgetUsd": tune.budgetUsd !== undefined && mode !== "tune" && "this is only for mode tune. Use budgetUsd",
  };
}

/** Every setting of a run, for the form, the CLI and the API. What is left out comes from the preset. */
export const RunConfig = z.preprocess(
  (input: RunConfigInput) => withPreset(input),
  RunSettings.superRefine((config, context) => {
    for (const [key, message] of Object.entries(conflicts(config))) {
      if (message) context.addIssue({ code: "custom", path: key.split("."), message });
    }
  }),
);

export const DEFAULT_RUN_CONFIG: RunConfig = RunConfig.parse({});

export const paysNothing = ({ reward }: RunConfig): boolean =>
  reward.validationWeight + reward.qualityWeight + reward.speedWeight === 0;

/** Settings that are allowed, but will not do what a person is likely to expect. */
export function configWarnings(config: RunConfig): string[] {
  const { agent, episode, steps, taskSize, baseModels, mode, trainer } = config;
  const warnings: string[] = [];
  const { backend } = agentOf(agent.model);
  if (backend === "tinker" && agent.temperature !== 1) {
    warnings.push("Tinker trains at temperature 1, so sampling at another biases each update.");
  }
  if (trainer === "prime-rl" && taskSize === "nano" && baseModels.length === 0 && config.tasks.length === 0) {
    warnings.push("prime-rl cannot train the nano models. Choose full tasks, or name base models.");
  }
  if (agent.thinking && backend === "api") {
    warnings.push("agent.thinking is for local and Tinker agents. For an API, set agent.reasoningEffort.");
  }
  if (paysNothing(config)) warnings.push("Every reward weight is 0, so no job earns more than another.");
  if (agent.model !== NANO_AGENT || steps === 0) return warnings;
  if (!config.suite && (taskSize !== "nano" || baseModels.length > 0 || mode === "tune")) {
    warnings.push("The nano agent knows only the built-in nano tasks and their base models. Its jobs will be invalid.");
  }
  if (config.suite || playsInstances(config))
    return [...warnings, "The nano agent knows only the nano brief and tasks, so it will fail any suite."];
  if (episode.brief !== "nano" || episode.instructions !== DEFAULT_INSTRUCTIONS) {
    warnings.push(
      "The nano agent cannot follow new instructions. It knows only the default ones, and other text may garble its output.",
    );
  }
  const entries = (files: Files) => JSON.stringify(Object.entries(files).sort());
  if (entries(episode.template) !== entries(DEFAULT_TEMPLATE)) {
    warnings.push("The nano agent knows only the default template, and reading another may garble its output.");
  }
  return warnings;
}

/** A fork's settings before any change: its parent's, under a name that says so. */
export function forkOf(parentName: string, config: RunConfig, chosenMode?: RunConfig["mode"]): RunConfig {
  const isOfImitation = config.mode === "imitate";
  const mode = chosenMode ?? (isOfImitation ? "train" : config.mode);
  const name = `${mode === "evaluate" ? "Evaluation" : "Fork"} of ${parentName}`.slice(0, 200).replace(/\p{Cs}$/u, "");
  // An imitation's steps are SFT's, and say nothing of how long GRPO should go on.
  const { steps, imitate } = isOfImitation ? RunConfig.parse({ preset: config.preset }) : config;
  return { ...config, name, mode, steps, imitate, playbook: { ...config.playbook, start: undefined } };
}

/** Where a fork's config no longer fits the checkpoint that it inherits. A playbook alone fits any agent. */
export function forkProblems(parent: RunConfig, config: RunConfig): SettingProblem[] {
  if (usesPlaybook(parent) && !usesPlaybook(config))
    return [{ key: "learner", message: 'a fork keeps its parent\'s playbook, so this must stay "playbook".' }];
  if (usesPlaybook(parent) && !agentOf(parent.agent.model).isTrainable) return [];
  return (["model", "loraRank", "loraAlpha", "targetModules"] as const).flatMap((key) => {
    const inherited = JSON.stringify(parent.agent[key]);
    return JSON.stringify(config.agent[key]) === inherited
      ? []
      : { key: `agent.${key}`, message: `a fork keeps its parent's adapter, so this must stay ${inherited}.` };
  });
}
