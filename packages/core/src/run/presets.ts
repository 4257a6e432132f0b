import { BRIEF_NAMES, BRIEF_TEXTS, type BriefName } from "../episode/briefs.ts";
import { PLAYBOOK_PRESET, PLAYBOOK_TASKS } from "../playbook/rules.ts";
import { agentOf } from "./agents.ts";
import { INSTANCE_SETTINGS } from "./instances.ts";
import { learnsFromReward, modeOf } from "./modes/index.ts";
import { NANO_AGENT, RUN_MODES } from "./settings.ts";
import { hasInstances, suiteOf, suiteSettings } from "./suites.ts";

type Tree = Record<string, unknown>;

const CLOUD_AGENT = "tinker:Qwen/Qwen3.6-35B-A3B";
const CLOUD = {
  taskSize: "full",
  steps: 54,
  groupsPerStep: 5,
  heldOutEvery: 10,
  trainer: "prime-rl",
  agent: { model: CLOUD_AGENT },
  nodes: { provider: "runpod" },
};

/** The schema's own defaults are the nano preset. A preset is laid over them, and then the rest, in this order. */
const BY_PRESET: Record<string, Tree> = {
  local: {
    taskSize: "full",
    groupsPerStep: 1,
    groupSize: 4,
    heldOutEvery: 10,
    jobMethods: ["sft", "grpo"],
    agent: { model: "Qwen/Qwen3-1.7B" },
  },
  playbook: PLAYBOOK_PRESET,
  cloud: CLOUD,
  "cloud-smoke": {
    ...CLOUD,
    steps: 1,
    groupsPerStep: 1,
    groupSize: 4,
    tasks: ["multi-hop-full"],
    baseModels: ["Qwen/Qwen3-0.6B"],
    heldOutFamilies: [],
    budgetUsd: 10,
    nodes: { provider: "runpod", maxPods: 2, testsSelfEnd: true },
  },
};
/** Copied from Tinker's price page by others in October 2026, and not confirmed. */
const CLOUD_AGENT_PRICES = {
  agent: {
    inputPriceUsdPerMillion: 0.54,
    cachedPriceUsdPerMillion: 0.108,
    outputPriceUsdPerMillion: 1.335,
    trainPriceUsdPerMillion: 1.177,
  },
};
const PRIME_RL = { nodes: { gpusPerPod: 2, slurm: { gpus: 2 } } };
const REAL_AGENT = {
  learningRate: 4e-5,
  agent: { targetModules: ["all-linear"] },
  episode: { maxTurns: 30, maxNudges: 2, maxTurnTokens: 4096, maxContextTokens: 32_768 },
};
const API_AGENT = { episode: { maxTurnTokens: 16_384, maxContextTokens: 128_000 } };

const isTree = (value: unknown): value is Tree => typeof value === "object" && value !== null && !Array.isArray(value);

export function overlay(under: Tree, over: Tree): Tree {
  const given = Object.entries(over).filter(([, value]) => value !== undefined);
  const merged = given.map(([key, value]) => {
    const below = under[key];
    return [key, isTree(below) && isTree(value) ? overlay(below, value) : value];
  });
  return { ...under, ...Object.fromEntries(merged) };
}

/** A playbook is the only way to train an agent that has no weights. An evaluation has one only if it is given one. */
function asksForPlaybook({ learner, playbook, preset, suite, mode }: Tree, isTrainable: boolean): boolean {
  if (learner !== undefined) return learner === "playbook";
  if (isTree(playbook) && playbook.start !== undefined) return true;
  if (mode === undefined) return preset === "playbook" && !suite;
  return (
    learnsFromReward({ mode: RUN_MODES.find((name) => name === mode) ?? "evaluate" }) &&
    (preset === "playbook" || !isTrainable)
  );
}

/** Fills in what the input's preset, agent, mode and suite imply. The input has not been checked yet. */
export function withPreset(input: unknown): unknown {
  if (!isTree(input)) return input;
  const chosen = isTree(input.agent) && typeof input.agent.model === "string" ? input.agent.model.trim() : undefined;
  const preset = (Object.hasOwn(BY_PRESET, String(input.preset)) && BY_PRESET[String(input.preset)]) || {};
  const model = chosen ?? (isTree(preset.agent) ? String(preset.agent.model) : NANO_AGENT);
  const mode = RUN_MODES.find((name) => name === input.mode);
  const suite = suiteOf(input);
  const ownTasks = preset === PLAYBOOK_PRESET && !suite && !input.tasks && !input.families && PLAYBOOK_TASKS;
  const named = [suite ? Object.keys(suite.jobTokens) : [], input.tasks ?? (ownTasks ? ownTasks.tasks : [])].flat();
  const { isTrainable } = agentOf(model);
  const hasPlaybook = asksForPlaybook(input, isTrainable);
  const layers: (Tree | false)[] = [
    preset,
    model === CLOUD_AGENT && CLOUD_AGENT_PRICES,
    (input.trainer ?? (suite ? "built-in" : preset.trainer)) === "prime-rl" && PRIME_RL,
    model !== NANO_AGENT && REAL_AGENT,
    agentOf(model).backend === "tinker" && input.loss === "ppo" && { maxRatio: 0 },
    !isTrainable && API_AGENT,
    !isTrainable && preset !== PLAYBOOK_PRESET && { mode: hasPlaybook ? "train" : "evaluate", steps: 5 },
    // A writer should see what its latest playbook does.
    hasPlaybook && { learner: "playbook", maxStepsOffPolicy: 0 },
    mode !== undefined && modeOf({ mode }).defaults(chosen !== undefined),
    (named.length > 0 ? named : [input.families].flat()).some(hasInstances) && INSTANCE_SETTINGS,
    ownTasks,
    suite !== null && suiteSettings(suite, isTree(input.episode) ? input.episode.brief : undefined),
    input,
  ];
  const config = layers.filter((layer) => layer !== false).reduce(overlay, {});
  const episode = config.episode ?? {};
  const brief = model === NANO_AGENT ? "nano" : mode && modeOf({ mode }).seeksModel ? "lab" : "standard";
  return isTree(episode) ? { ...config, episode: withBrief(episode, brief) } : config;
}

/** Texts that are some brief's own, unchanged, follow the choice of brief. With no choice, they make it. */
function withBrief(episode: Tree, fallback: BriefName): Tree {
  const sorted = (value: unknown) => JSON.stringify(isTree(value) ? Object.entries(value).sort() : value);
  const briefWith = (key: "instructions" | "template") =>
    BRIEF_NAMES.find((name) => BRIEF_TEXTS[name].some((texts) => sorted(texts[key]) === sorted(episode[key])));
  const brief = episode.brief ?? briefWith("instructions") ?? fallback;
  const versions = BRIEF_NAMES.flatMap((name) => (name === brief ? BRIEF_TEXTS[name] : []));
  const isOfAnother = (briefWith("instructions") ?? brief) !== brief;
  const briefVersion = (isOfAnother ? undefined : episode.briefVersion) ?? (versions.length || 1);
  const texts = versions[Number(briefVersion) - 1];
  const textOf = (key: "instructions" | "template") => (briefWith(key) ? undefined : episode[key]) ?? texts?.[key];
  return { ...episode, brief, briefVersion, instructions: textOf("instructions"), template: textOf("template") };
}
