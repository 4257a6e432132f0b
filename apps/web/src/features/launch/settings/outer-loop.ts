import { learnsFromReward, POLICY_LOSSES, SCHEDULERS, trainsWeights } from "@trainwright/core";
import { number, only, type Setting } from "./setting.ts";

const choice = (
  path: string,
  label: string,
  hint: string,
  options: readonly string[] = ["false", "true"],
): Setting => ({ path, label, hint, kind: "one", options });

export const OUTER_LOOP_SETTINGS: Setting[] = [
  number("groupsPerStep", "Groups per step", "Each group is one task."),
  number("groupSize", "Group size", "Episodes that are compared with each other."),
  ...only(
    learnsFromReward,
    number("maxStepsOffPolicy", "Steps off-policy", "How stale a group may be. 0 is synchronous."),
    {
      path: "taskWeights",
      label: "Task weights",
      hint: "For tasks or families, as in ledger=3. Others have 1.",
      kind: "list",
    },
    choice("favourUntied", "Favour untied tasks", "Plays a task less while its groups are tied."),
  ),
  ...only(
    trainsWeights,
    number("learningRate", "Learning rate", "0 makes a control run."),
    choice("scheduler", "Schedule", "How the rate falls after the warm-up.", SCHEDULERS),
    number("warmupSteps", "Warm-up", "Steps in which the rate rises."),
    choice("loss", "Loss", "ppo clips the ratio at 1 ± 0.2.", POLICY_LOSSES),
    choice("normalizeAdvantages", "Normalize advantages", "Divides them by their group's standard deviation."),
    number("klPenalty", "KL penalty", "For moving away from the first checkpoint."),
    number("maxGradNorm", "Gradient clip", "The largest norm of the mean gradient. 0 does not clip."),
    number("maxRatio", "Ratio cap", "The most that a stale token counts for. 0 is no cap."),
  ),
];
