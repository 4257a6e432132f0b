/** The fields of a run whose checkpoints are playbooks. */
import { learnsPlaybook, modeOf, usesPlaybook } from "@trainwright/core";
import { API_MODELS } from "../choices.ts";
import { number, only, type Setting } from "./setting.ts";

const optional = (setting: Setting): Setting => ({ ...setting, isOptional: true });
const PRICE_HINT = "USD per million tokens. Empty is its list price.";

export const playbookSettings = (isFork: boolean): Setting[] => [
  ...only(
    (config) => usesPlaybook(config) || (!isFork && modeOf(config).isOnLeaderboard),
    optional({
      path: "playbook.start",
      label: "First playbook",
      hint: isFork ? "Empty keeps the checkpoint's." : "Optional: Markdown, a lesson to a line.",
      kind: "long",
    }),
  ),
  ...only(usesPlaybook, number("playbook.maxTokens", "Playbook's size", "In tokens of four bytes.")),
  ...only(
    learnsPlaybook,
    number("playbook.maxEdits", "Edits a step", "0 makes a control run."),
    number("playbook.checks", "Checks", "New instances that a step's edits are tried on."),
    number("playbook.tests", "Tests", "For each task, the instances that measure the gain."),
    optional({
      path: "playbook.writer",
      label: "Writer",
      hint: "Optional: a chat API, which is sent the episodes. Empty is the agent itself.",
      kind: "text",
      options: API_MODELS,
    }),
  ),
  ...only(
    (config) => learnsPlaybook(config) && config.playbook.writer !== undefined,
    optional({ path: "playbook.baseUrl", label: "Writer's endpoint", hint: "Optional.", kind: "text" }),
    optional(number("playbook.inputPriceUsdPerMillion", "Writer's input price", PRICE_HINT)),
    optional(number("playbook.outputPriceUsdPerMillion", "Writer's output price", PRICE_HINT)),
  ),
];
