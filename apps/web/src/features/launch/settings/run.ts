/** The fields of a run that trains or evaluates an agent. */
import {
  AGENT_TOOLS,
  agentOf,
  BRIEF_NAMES,
  isSuitesOwn,
  JOB_METHODS,
  LEARNERS,
  learnsFromReward,
  MAIN_MODES,
  NODE_SOURCES,
  PLAYBOOK_TASKS,
  PRESETS,
  SUITE_NAMES,
  TASK_SIZES,
  type TaskSummary,
  trainsWeights,
} from "@trainwright/core";
import { API_MODELS, OPEN_MODELS } from "../choices.ts";
import { API_SETTINGS, chargesForTraining, usesApi } from "./agent.ts";
import { BASE_MODELS, BUDGET, POD_SETTINGS, POOL_SETTINGS, SLURM_SETTINGS, TRAINER } from "./compute.ts";
import { OUTER_LOOP_SETTINGS } from "./outer-loop.ts";
import { playbookSettings } from "./playbook.ts";
import { number, only, type Sections, type Setting } from "./setting.ts";

/** All that is left to choose once a suite is. */
const OPEN_IN_SUITE =
  /^(preset|name|seed|freshItems|suite|budgetUsd|playbook\.|agent\.|nodes\.|keep\.|episode\.max(Turn|Context)Tokens)/;

export function runSections(
  tasks: readonly Pick<TaskSummary, "name" | "family" | "train" | "source">[],
  isFork: boolean,
  usedAgents: readonly string[] = [],
): Sections {
  const ofFamilies = tasks.filter((task) => task.train === 0 && !task.source && !isSuitesOwn(task));
  const choices = {
    families: [...new Set(ofFamilies.map(({ family }) => family))],
    tasks: tasks.filter((task) => !isSuitesOwn(task)).map(({ name }) => name),
    agents: [...new Set([...usedAgents, ...OPEN_MODELS, ...API_MODELS])],
  };
  const sections = Object.entries(everySetting(choices, isFork));
  const unlessFixed = (setting: Setting): Setting => ({
    ...setting,
    when: (config) => (!config.suite || OPEN_IN_SUITE.test(setting.path)) && (setting.when?.(config) ?? true),
  });
  return Object.fromEntries(sections.map(([title, settings]) => [title, settings.map(unlessFixed)]));
}

function everySetting(
  { families, tasks, agents }: Record<"families" | "tasks" | "agents", string[]>,
  isFork: boolean,
): Sections {
  return {
    Preset: only(() => !isFork, {
      path: "preset",
      label: "Preset",
      hint: "",
      kind: "cards",
      options: PRESETS,
      meanings: {
        nano: "A tiny agent learns to train two tiny models. Minutes on any machine, for nothing.",
        playbook: "Any LLM learns a written playbook on hard's tasks, for the price of its tokens. It needs no GPU.",
        local: "A Hugging Face model or a chat API as the agent, on real base models. It wants a GPU.",
        "cloud-smoke": "One small step on Tinker, Runpod and prime-rl, for a few dollars. Run it before cloud.",
        cloud: "The experiment at full size, with a 35B agent. It needs both keys and a budget.",
      } satisfies Record<(typeof PRESETS)[number], string>,
    }),
    Run: [
      {
        path: "mode",
        label: "Mode",
        hint: "evaluate only scores the agent.",
        kind: "one",
        options: MAIN_MODES,
      },
      ...only(learnsFromReward, {
        path: "learner",
        label: "Learner",
        hint: "grpo trains weights. playbook edits a text, and suits any agent.",
        kind: "one",
        options: LEARNERS,
      }),
      {
        path: "suite",
        label: "Suite",
        hint: "Optional: evaluates on a fixed contest, for the leaderboard.",
        kind: "one",
        options: ["", ...SUITE_NAMES],
        isOptional: true,
      },
      { path: "name", label: "Name", hint: "Optional.", kind: "text", isOptional: true },
      number("steps", "Steps", "Batches of groups."),
      number("seed", "Seed", "Seeds the agent's sampling and its jobs."),
      { ...number("freshItems", "Fresh items", "Optional: each number draws other hidden items."), isOptional: true },
    ],
    Tasks: [
      { path: "families", label: "Families", hint: "They take turns, a group each.", kind: "many", options: families },
      ...only(learnsFromReward, {
        path: "heldOutFamilies",
        label: "Held out",
        hint: "Scored, and never trained on.",
        kind: "many",
        options: [...families, ...PLAYBOOK_TASKS.heldOutFamilies],
      }),
      {
        path: "taskSize",
        label: "Task size",
        hint: "small suits a CPU, and full a GPU.",
        kind: "one",
        options: TASK_SIZES,
      },
      {
        path: "tasks",
        label: "Only these tasks",
        hint: "Optional: names, in place of the families.",
        kind: "list",
        options: tasks,
      },
      BASE_MODELS,
      {
        path: "jobMethods",
        label: "Job methods",
        hint: "What the agent's jobs may train by. With none ticked: GRPO, and SFT where the task allows it.",
        kind: "many",
        options: JOB_METHODS,
      },
      ...only(learnsFromReward, number("heldOutEvery", "Held out every", "Steps between held-out evaluations.")),
    ],
    "Compute and money": [
      BUDGET,
      TRAINER,
      {
        path: "nodes.provider",
        label: "Nodes",
        hint: "own is this machine and your hosts.",
        kind: "one",
        options: NODE_SOURCES,
      },
      ...POOL_SETTINGS,
      ...POD_SETTINGS,
      ...SLURM_SETTINGS,
    ],
    "Outer loop": OUTER_LOOP_SETTINGS,
    Playbook: playbookSettings(isFork),
    Agent: [
      {
        path: "agent.model",
        label: "Model",
        hint: "nano-agent, a Hugging Face id, tinker:MODEL, openai:MODEL, anthropic:MODEL or mcp:NAME.",
        kind: "text",
        options: agents,
      },
      number("agent.temperature", "Temperature", "For sampling and for training."),
      ...only((config) => !usesApi(config), {
        path: "agent.thinking",
        label: "Thinking",
        hint: "For a model whose template has the switch.",
        kind: "one",
        options: ["false", "true"],
      }),
      ...API_SETTINGS,
      ...only(
        (config) => trainsWeights(config) && !agentOf(config.agent.model).isHosted,
        {
          path: "agent.targetModules",
          label: "LoRA modules",
          hint: "Separated by commas, or all-linear.",
          kind: "list",
        },
        number("agent.loraAlpha", "LoRA alpha", "The adapter is scaled by alpha over rank."),
      ),
      ...only(trainsWeights, number("agent.loraRank", "LoRA rank", "The size of the adapter.")),
    ],
    Episode: [
      {
        path: "episode.brief",
        label: "Brief",
        hint: "standard explains all that a job's author needs, and lab adds experiments. nano is the nano agent's own.",
        kind: "one",
        options: BRIEF_NAMES,
      },
      number("episode.briefVersion", "Brief version", "A version's words never change."),
      ...only(
        ({ episode }) => episode.brief === "lab",
        number("episode.labJobs", "Lab budget", "As a multiple of what one job may use."),
      ),
      { path: "episode.instructions", label: "Instructions", hint: "The agent's system prompt.", kind: "long" },
      { path: "episode.tools", label: "Tools", hint: "What the agent may call.", kind: "many", options: AGENT_TOOLS },
      number("episode.maxAttempts", "Attempts", "Calls to submit_job."),
      number("episode.maxTurns", "Turns", "The agent's turns in one episode."),
      number("episode.maxNudges", "Nudges", "Reminders after a turn with no tool call."),
      number("episode.maxTurnTokens", "Tokens per turn", "A longer turn is cut off."),
      number("episode.maxContextTokens", "Tokens per episode", "The whole conversation."),
      number("episode.maxFiles", "Files", "The most that a workspace may hold."),
      number("episode.maxFileBytes", "Bytes per file", "A larger write is refused."),
      {
        path: "episode.template",
        label: "Workspace template",
        hint: "The files that each episode starts with.",
        kind: "files",
      },
    ],
    Storage: [
      number("keep.recentSteps", "Recent steps kept", "Older weights are pruned, but for the best."),
      ...only(
        trainsWeights,
        number("keep.everySteps", "Keep every", "Steps between the old checkpoints that are kept."),
      ),
      ...only(
        ({ agent }) => chargesForTraining(agent.model),
        number("keep.hostedDays", "Days on Tinker", "Then even a kept checkpoint expires there."),
      ),
    ],
    Reward: [
      number("reward.validationWeight", "Validation weight", "For submitting a valid job."),
      number("reward.qualityWeight", "Quality weight", "For what the job teaches."),
      number("reward.speedWeight", "Speed weight", "For teaching it quickly."),
      number("reward.attemptDecay", "Attempt decay", "Multiplies validation for each extra attempt."),
      number("reward.upliftShare", "Uplift share", "Of quality. The rest is the hidden score."),
      number("reward.noAttemptPenalty", "No-attempt penalty", "For never submitting."),
      number("reward.tokenPenalty", "Token penalty", "For each thousand tokens that the agent writes."),
    ],
  };
}
