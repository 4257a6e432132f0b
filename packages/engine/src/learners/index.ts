import { modeOf, type RunConfig, usesPlaybook } from "@trainwright/core";
import { fixedWeights } from "./fixed-weights.ts";
import { grpo } from "./grpo.ts";
import type { Learner } from "./learner.ts";
import { fixedPlaybook, playbook } from "./playbook/learner.ts";
import { sft } from "./sft.ts";

const CHOSEN: Record<RunConfig["learner"], Learner> = { grpo, playbook };

export function learnerOf(config: RunConfig): Learner {
  const none = usesPlaybook(config) ? fixedPlaybook : fixedWeights;
  return { chosen: CHOSEN[config.learner], sft, none }[modeOf(config).learner];
}
