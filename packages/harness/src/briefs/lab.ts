/** The standard brief, with three tools for experiments. */
import { formatCompute, labBudgetAfter } from "@trainwright/core";
import { RUN_CODE_SECONDS } from "../tools/lab.ts";
import { callCostOf, LAB_TOOLS, MAX_ROLLOUTS } from "../tools/lab-tools.ts";
import type { Brief, BriefContext } from "./brief.ts";
import { standardBrief } from "./standard.ts";

export const labBrief: Brief = {
  ...standardBrief,
  labTools: LAB_TOOLS,
  toolTexts: {
    ...standardBrief.toolTexts,
    run_python: `Runs Python for up to ${RUN_CODE_SECONDS} s, and returns what it printed. It has the standard library and your files, read-only, so it can import environment. Nothing is kept between calls.`,
    sample_model: `Plays 1 to ${MAX_ROLLOUTS} rollouts at temperature 1, on examples from your environment.py, and returns them with your rewards. model is a base model's name, or an earlier pilot's, such as "pilot 1".`,
    run_pilot:
      "Trains the job in your workspace. Returns its curve, its score on the selection items, and a few conversations that failed, without their answers.",
  },
  renderTask: (context) => `${standardBrief.renderTask(context)}\n\n## The lab\n${labLine(context)}`,
};

function labLine({ task: { limits, itemCounts }, settings }: BriefContext): string {
  const budget = labBudgetAfter([], limits, settings.labJobs);
  const call = formatCompute(callCostOf(limits), budget);
  const costs =
    budget.unit === "token"
      ? `Pilots and rollouts cost their tokens, and run_python costs ${call}.`
      : `A pilot costs the time of its training, and any other call ${call}.`;
  return `Its budget is ${formatCompute(budget.total, budget)}. ${costs} There may be as many pilots as it pays for. Each is scored on ${itemCounts.selection} selection items, so its scores differ a little from the hidden ones.`;
}
