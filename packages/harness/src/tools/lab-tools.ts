/** The tools with which an agent experiments before it submits. All draw on one budget. */
import {
  formatCompute,
  JobCrash,
  type JobLimits,
  jobLimitOf,
  type LabBudget,
  type LabToolName,
  labBudgetAfter,
  pilotsIn,
  plural,
} from "@trainwright/core";
import type { Task } from "@trainwright/tasks";
import { z } from "zod";
import type { Lab } from "./lab.ts";
import { pilotReport, rolloutsReport, shortened } from "./lab-reports.ts";
import { done, failed, type Result, type ToolContext, tool, type Undescribed } from "./tool.ts";

const MAX_PRINTED_CHARS = 8000;
export const MAX_ROLLOUTS = 16;
/** Of a job's limit. Running code reads no tokens, and its seconds would grow on a busy machine. */
const CALL_SHARE = 0.01;

export const callCostOf = (limits: JobLimits): number => Math.ceil(CALL_SHARE * jobLimitOf(limits));

/** On an instance, a pilot's failed items are evidence, which a pilot of one step must not get for next to nothing. */
export const leastPilotCostOf = ({ instance, limits }: Task): number => (instance ? 0.8 * jobLimitOf(limits) : 0);

/** With no `used`, the call was refused and is free. */
type Spending = Result & { used?: Partial<Record<LabBudget["unit"], number>> };
type LabContext = ToolContext & { lab: Lab; left: number };

export function labTool<Shape extends z.ZodRawShape>(
  name: LabToolName,
  shape: Shape,
  run: (args: z.infer<z.ZodObject<Shape>>, context: LabContext) => Promise<Spending>,
): Undescribed {
  return tool(name, shape, async (args, context) => {
    const { lab, events, task, settings } = context;
    if (!lab) throw new Error("This episode has no lab.");
    const before = labBudgetAfter(events, task.limits, settings.labJobs);
    if (before.spent >= before.total) return failed("The lab's budget is spent. Submit your job.");
    const { used, content, ...result } = await run(args, { ...context, lab, left: before.total - before.spent });
    const cost = used ? (used[before.unit] ?? callCostOf(task.limits)) : 0;
    const after = { ...before, spent: Math.min(before.total, before.spent + cost) };
    const left = `Lab budget left: ${formatCompute(after.total - after.spent, after)}, of ${formatCompute(after.total, after)}.`;
    return { ...result, content: `${content}\n${left}`, lab: after };
  });
}

export const runPython = labTool("run_python", { code: z.string() }, async ({ code }, { lab, files }) => {
  const { printed, error } = await lab.runCode(files, code);
  const lines = [shortened(printed.trimEnd(), MAX_PRINTED_CHARS), error && `Error: ${error}`].filter(Boolean);
  return { content: lines.join("\n") || "It printed nothing.", isError: error !== null, used: {} };
});

export const sampleModel = labTool(
  "sample_model",
  { model: z.string(), count: z.int().min(1).max(MAX_ROLLOUTS) },
  async ({ model, count }, { lab, files, events, task }) => {
    const pilots = pilotsIn(events).flatMap(({ jobId, score }, index) =>
      score === null ? [] : { jobId, name: `pilot ${index + 1}` },
    );
    const pilot = pilots.find(({ name }) => name === model.toLowerCase().replace(/^pilot[\s_-]*/, "pilot "));
    const { baseModels } = task.limits;
    if (!pilot && !baseModels.includes(model))
      return failed(`model must be one of: ${[...baseModels, ...pilots.map(({ name }) => name)].join(", ")}.`);
    try {
      const { rollouts, tokens } = await lab.sample(files, pilot ?? { baseModel: model }, {
        count,
        seq: events.length,
      });
      return { ...done(rolloutsReport(rollouts)), used: { token: tokens } };
    } catch (error) {
      if (error instanceof JobCrash) return { ...failed(error.message), used: {} };
      throw error;
    }
  },
);

export async function runPilot(
  { lab, files, events, task, probe, left }: LabContext,
  stopAfter?: number,
): Promise<Spending> {
  const least = leastPilotCostOf(task);
  if (left < least) return failed(`A pilot costs at least ${plural(least, "token")}.`);
  const errors = await probe(files);
  if (errors.length > 0) {
    const lines = ["The probe refused the job, so no pilot ran:", ...errors.map((error) => `- ${error}`)];
    return { content: lines.join("\n"), isError: true, used: {} };
  }
  const limit = left < jobLimitOf(task.limits) ? left : null;
  const pilot = await lab.pilot(files, { limit, stopAfter, seq: events.length });
  const capped =
    limit === null ? [] : ["This pilot's limit was what the lab had left, which is less than a submitted job may use."];
  return {
    content: [pilotReport(pilotsIn(events).length + 1, pilot, stopAfter), ...capped].join("\n"),
    isError: pilot.result === null,
    pilot: { jobId: pilot.jobId, score: pilot.result?.score ?? null },
    used: { token: Math.max(least, pilot.tokens) || undefined, second: pilot.seconds || undefined },
  };
}

export const LAB_TOOLS: readonly Undescribed[] = [
  runPython,
  sampleModel,
  labTool("run_pilot", {}, (_, context) => runPilot(context)),
];
