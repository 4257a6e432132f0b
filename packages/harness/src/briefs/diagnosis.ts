/** The lab's third version, which has what a diagnosis needs, and can set out an instance. It tells none of that instance's facts. */
import { formatCompute, formatDuration, labBudgetAfter, plural } from "@trainwright/core";
import { DIAGNOSIS_TOOLS } from "../tools/diagnosis-tools.ts";
import { callCostOf, leastPilotCostOf } from "../tools/lab-tools.ts";
import type { Brief, BriefContext } from "./brief.ts";
import { labBrief } from "./lab.ts";
import { rendered, standardSections } from "./standard.ts";

const JUDGED = {
  fromScratch:
    "Your job really runs. The trained model then takes a hidden eval, on fresh items of the same kind as the examples. What you can change most is the job's quality: mainly the share that it closes of the gap between the best untrained base model and a perfect score, and partly the trained model's score itself. A valid job at the first attempt also counts. Using less than the limit on training counts only a little, so never give up quality for it. A job that crashes or runs past its time limit earns nothing for quality. Your workspace starts with commented templates.",
  instance:
    "Your workspace starts with a job that runs, and read-only data. The job that you submit really runs, and its model takes a hidden eval. You earn 0 for the starting job's hidden score, 1 for that of a job which has solved the task, and in proportion between them. A lower score earns less than 0, down to -1, and ending with no model scores as a model that is never right. Nothing else counts: not attempts, and not tokens.",
};

export const diagnosisBrief: Brief = {
  ...labBrief,
  labTools: DIAGNOSIS_TOOLS,
  toolTexts: {
    ...labBrief.toolTexts,
    run_pilot: `${labBrief.toolTexts.run_pilot} With stop_after, it stops after that many steps of its schedule, and is scored as it then is.`,
    inspect_pilot:
      "Returns an earlier pilot's figures for each step, from from_step on, and some examples or rollouts from its first and last steps. pilot is its number.",
    count_tokens:
      "Returns the tokens that the job in your workspace would use, and the step at which its limit would end it. It trains nothing.",
    check_label:
      "Returns the right answer for the row with this id. Only some tasks offer it, and their brief says how often.",
  },
  renderTask(context) {
    const { instance, limits } = context.task;
    const { Examples, "The model's tools": _, ...ofInstance } = standardSections(context);
    return rendered({
      "How your work is judged": [instance ? JUDGED.instance : JUDGED.fromScratch],
      // The rate that is safe for a job from scratch would pass for a hint about the starting job's.
      ...(instance
        ? { ...ofInstance, "Base models": limits.baseModels.map((model) => `- ${model}`) }
        : standardSections(context)),
      "Your limits": limitLines(context),
      "The lab": labLines(context),
    });
  },
};

function limitLines({ task: { limits }, settings }: BriefContext): string[] {
  const time = formatDuration(limits.timeLimitSeconds);
  return [
    limits.maxJobTokens
      ? `Training may use ${plural(limits.maxJobTokens, "token")}. Every token of every example or rollout counts once, with its system prompt, tools and prompt. At the first step that would pass that, training ends and the model is scored as it is, so a schedule that was planned for more steps does not reach its end. A job also crashes after ${time}.`
      : `Training may take ${time}.`,
    `environment.py has ${limits.callSeconds} s for each call, and ${limits.memoryMb} MB.`,
    "Each pilot has a seed of its own, and small models vary by seed.",
    `You have ${plural(settings.maxAttempts, "attempt")} to submit, and ${plural(settings.maxTurns, "turn")} of up to ${plural(settings.maxTurnTokens, "token")}.`,
  ];
}

function labLines({ task, settings }: BriefContext): string[] {
  const { limits, itemCounts, instance } = task;
  const budget = labBudgetAfter([], limits, settings.labJobs);
  const [call, least] = [callCostOf(limits), leastPilotCostOf(task)].map((cost) => formatCompute(cost, budget));
  const isInTokens = budget.unit === "token";
  return [
    `Its budget is ${formatCompute(budget.total, budget)}.`,
    `- A pilot costs ${isInTokens ? "its tokens" : "the time of its training"}, even if it crashes or is stopped${instance ? `, and at least ${least}` : ""}. It is scored on ${itemCounts.selection} selection items, so its score is not the hidden one.`,
    `- A pilot that the probe refuses costs ${call}, and uses up no attempt.`,
    `- run_python and count_tokens cost ${call} each, and sample_model ${isInTokens ? "its rollouts' tokens" : "the same"}.`,
    "- inspect_pilot is free.",
    instance?.labelChecks
      ? `- check_label is free, for up to ${plural(instance.labelChecks, "row")}.`
      : "- check_label is not offered on this task.",
  ];
}
