/** The lab's one budget. It is in tokens where the task limits a job by tokens, and else in seconds. */
import { plural } from "../format.ts";
import type { JobLimits } from "../job/config.ts";
import type { EpisodeEvent, LabBudget, PilotMark } from "./events.ts";

export type LabToolName =
  "run_python" | "sample_model" | "run_pilot" | "inspect_pilot" | "count_tokens" | "check_label";

/** The error of a pilot that its agent did not let finish. */
export const PILOT_STOPPED = "You stopped it.";

export const jobLimitOf = ({ maxJobTokens, timeLimitSeconds }: JobLimits): number => maxJobTokens ?? timeLimitSeconds;

export function labBudgetAfter(events: readonly EpisodeEvent[], limits: JobLimits, labJobs: number): LabBudget {
  const spent = Math.max(0, ...events.map((event) => (event.kind === "tool_result" && event.lab?.spent) || 0));
  return { unit: limits.maxJobTokens ? "token" : "second", total: Math.round(labJobs * jobLimitOf(limits)), spent };
}

export const formatCompute = (amount: number, { unit }: Pick<LabBudget, "unit">): string =>
  plural(Math.round(amount), unit);

/** In the order of their numbers, from 1, each with the budget as it left it. */
export function pilotsIn(events: readonly EpisodeEvent[]): (PilotMark & LabBudget)[] {
  return events.flatMap((event) =>
    event.kind === "tool_result" && event.pilot && event.lab ? { ...event.pilot, ...event.lab } : [],
  );
}

/** The most jobs' worth of training that one episode can cause. */
export const jobsPerEpisode = ({ brief, labJobs }: { brief: string; labJobs: number }): number =>
  brief === "lab" ? 1 + labJobs : 1;
