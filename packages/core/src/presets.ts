import { apiAgentOf } from "./api-agents.ts";

export const NANO_AGENT = "nano-agent";
export const PRESETS = ["nano", "local"] as const;

type Tree = Record<string, unknown>;

/** The schema's own defaults are the nano preset. These are laid over them, in this order. */
const LOCAL = {
  taskSize: "full",
  groupsPerStep: 1,
  groupSize: 4,
  heldOutEvery: 10,
  agent: { model: "Qwen/Qwen3-1.7B" },
};
const REAL_AGENT = {
  learningRate: 4e-5,
  agent: { targetModules: ["all-linear"] },
  episode: { maxTurns: 30, maxNudges: 2, maxTurnTokens: 4096, maxContextTokens: 32_768 },
};
const API_AGENT = { mode: "evaluate", steps: 5, episode: { maxTurnTokens: 16_384, maxContextTokens: 128_000 } };
const TUNE = { steps: 0, groupsPerStep: 1, groupSize: 1, maxStepsOffPolicy: 0 };
const TUNE_WITH_AGENT = { steps: 10 };

const isTree = (value: unknown): value is Tree => typeof value === "object" && value !== null && !Array.isArray(value);

function overlay(under: Tree, over: Tree): Tree {
  const given = Object.entries(over).filter(([, value]) => value !== undefined);
  const merged = given.map(([key, value]) => {
    const below = under[key];
    return [key, isTree(below) && isTree(value) ? overlay(below, value) : value];
  });
  return { ...under, ...Object.fromEntries(merged) };
}

/** Fills in what the input's preset, agent and mode imply. The input has not been checked yet. */
export function withPreset(input: unknown): unknown {
  if (!isTree(input)) return input;
  const chosen = isTree(input.agent) && typeof input.agent.model === "string" ? input.agent.model.trim() : undefined;
  const model = chosen ?? (input.preset === "local" ? LOCAL.agent.model : NANO_AGENT);
  const layers: (Tree | false)[] = [
    input.preset === "local" && LOCAL,
    model !== NANO_AGENT && REAL_AGENT,
    apiAgentOf(model) !== null && API_AGENT,
    input.mode === "tune" && TUNE,
    input.mode === "tune" && chosen !== undefined && TUNE_WITH_AGENT,
    input,
  ];
  return layers.filter((layer) => layer !== false).reduce(overlay, {});
}
