/** The tools of the lab's third version. */
import { JobCrash, pilotsIn, plural } from "@trainwright/core";
import { z } from "zod";
import { stepsReport, tokensReport } from "./lab-reports.ts";
import { labTool, runPilot, runPython, sampleModel } from "./lab-tools.ts";
import { done, failed, tool, type Undescribed } from "./tool.ts";

const counted = z.int().min(1).max(1_000_000);

export const DIAGNOSIS_TOOLS: readonly Undescribed[] = [
  runPython,
  labTool("count_tokens", {}, async (_, { lab, files, task }) => {
    try {
      return { ...done(tokensReport(await lab.countTokens(files), task.limits.maxJobTokens)), used: {} };
    } catch (error) {
      if (error instanceof JobCrash) return { ...failed(error.message), used: {} };
      throw error;
    }
  }),
  sampleModel,
  labTool("run_pilot", { stop_after: counted.optional() }, ({ stop_after }, context) => runPilot(context, stop_after)),

  tool("inspect_pilot", { pilot: counted, from_step: counted.optional() }, async (args, { lab, events }) => {
    const pilots = pilotsIn(events);
    const pilot = pilots[args.pilot - 1];
    if (!lab || !pilot) return failed(`You have run ${plural(pilots.length, "pilot")}.`);
    return done(stepsReport(await lab.stepsOf(pilot.jobId), args.from_step ?? 1));
  }),

  tool("check_label", { id: z.int() }, ({ id }, { task: { instance }, events }) => {
    if (!instance?.labelChecks) return failed("This task offers no checks of labels.");
    const checked = new Set(events.flatMap((event) => (event.kind === "tool_result" ? (event.checkedRow ?? []) : [])));
    const row = instance.rightLabelOf(id);
    if (!row) return failed(`No row has the id ${id}.`);
    const left = instance.labelChecks - checked.add(id).size;
    if (left < 0) return failed("You have no checks left.");
    const answer = `The right answer for ${JSON.stringify(row.input)} is ${JSON.stringify(row.answer)}.`;
    return { ...done(`${answer}\nChecks left: ${left}.`), checkedRow: id };
  }),
];
