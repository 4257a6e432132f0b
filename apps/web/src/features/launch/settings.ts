/** The form's fields, and the way between their text and a run's config. Validation is the schema's alone. */
import { AGENT_TOOLS, POLICY_LOSSES, RunConfig } from "@trainwright/core";

export interface Setting {
  /** Its place in the config, as in TOML. */
  path: string;
  label: string;
  hint: string;
  kind: "number" | "text" | "list" | "long" | "one" | "many";
  options?: readonly string[];
}

const number = (path: string, label: string, hint: string): Setting => ({ path, label, hint, kind: "number" });

export function sections(taskNames: readonly string[]): Record<string, Setting[]> {
  return {
    Run: [
      { path: "name", label: "Name", hint: "Optional.", kind: "text" },
      number("steps", "Steps", "Updates of the agent."),
      number("seed", "Seed", "Seeds the agent's sampling and its jobs."),
      {
        path: "tasks",
        label: "Tasks",
        hint: "With none ticked, the run trains on all.",
        kind: "many",
        options: taskNames,
      },
    ],
    "Outer loop": [
      number("groupsPerStep", "Groups per step", "Each group is one task."),
      number("groupSize", "Group size", "Episodes that are compared with each other."),
      number("maxStepsOffPolicy", "Steps off-policy", "How stale a group may be. 0 is synchronous."),
      number("learningRate", "Learning rate", "0 makes a control run."),
      { path: "loss", label: "Loss", hint: "ppo clips the ratio at 1 ± 0.2.", kind: "one", options: POLICY_LOSSES },
    ],
    Agent: [
      { path: "agent.model", label: "Model", hint: "nano-agent, or a Hugging Face id.", kind: "text" },
      number("agent.temperature", "Temperature", "For sampling and for training."),
      { path: "agent.targetModules", label: "LoRA modules", hint: "Separated by commas.", kind: "list" },
      number("agent.loraRank", "LoRA rank", "The size of the adapter."),
      number("agent.loraAlpha", "LoRA alpha", "The adapter is scaled by alpha over rank."),
    ],
    Episode: [
      { path: "episode.instructions", label: "Instructions", hint: "The agent's system prompt.", kind: "long" },
      { path: "episode.tools", label: "Tools", hint: "What the agent may call.", kind: "many", options: AGENT_TOOLS },
      number("episode.maxAttempts", "Attempts", "Calls to submit_job."),
      number("episode.maxTurns", "Turns", "The agent's turns in one episode."),
      number("episode.maxNudges", "Nudges", "Reminders after a turn with no tool call."),
      number("episode.maxTurnTokens", "Tokens per turn", "A longer turn is cut off."),
      number("episode.maxContextTokens", "Tokens per episode", "The whole conversation."),
    ],
    Reward: [
      number("reward.validationWeight", "Validation weight", "For submitting a valid job."),
      number("reward.qualityWeight", "Quality weight", "For what the job teaches."),
      number("reward.speedWeight", "Speed weight", "For teaching it quickly."),
      number("reward.attemptDecay", "Attempt decay", "Multiplies validation for each extra attempt."),
      number("reward.upliftShare", "Uplift share", "Of quality. The rest is the hidden score."),
      number("reward.noAttemptPenalty", "No-attempt penalty", "For never submitting."),
    ],
  };
}

type Tree = Record<string, unknown>;

/** Each edited field's text, by path. A list is its items, joined by commas. */
export type Edits = Record<string, string>;

export function textOf(config: RunConfig, path: string): string {
  return String(path.split(".").reduce<unknown>((tree, key) => (tree as Tree)[key], config) ?? "");
}

export const splitList = (text: string): string[] =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

function valueOfText({ kind, path }: Setting, text: string): unknown {
  if (kind === "list" || kind === "many") return splitList(text);
  // Anything that is no number stays text, for the schema to refuse. Number("") would be 0.
  if (kind === "number") return text.trim() && Number.isFinite(Number(text)) ? Number(text) : text;
  return path === "name" && !text.trim() ? undefined : text;
}

export function applyEdits(base: RunConfig, settings: Setting[], edits: Edits) {
  const draft: Tree = structuredClone(base);
  for (const setting of settings) {
    const text = edits[setting.path];
    if (text === undefined) continue;
    const [first = "", second] = setting.path.split(".");
    const tree = second ? (draft[first] as Tree) : draft;
    tree[second ?? first] = valueOfText(setting, text);
  }
  const { data, error } = RunConfig.safeParse(draft);
  const errorAt = (path: string) =>
    error?.issues.find((issue) => `${issue.path.join(".")}.`.startsWith(`${path}.`))?.message;
  return { config: data, errorAt };
}
