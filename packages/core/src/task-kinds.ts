import { z } from "zod";

export const TASK_SIZES = ["nano", "full"] as const;
export type TaskSize = (typeof TASK_SIZES)[number];

/** Which items a job is scored on. Only a task made from a file has selection items. */
export type Split = "hidden" | "selection";

export const TaskName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,59}$/, "must be up to 60 lower-case letters, digits, - and _");

export const ModelName = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "Control characters are not allowed");

/** A model's result on an eval. */
export interface Score {
  score: number;
  /** The share of items on which it ran out of tokens, context or turns. Those count as wrong. */
  cutOffShare: number;
}

/** Counts by the right label, then by the model's. The last column counts replies that are no label. */
export interface Confusion {
  labels: string[];
  counts: number[][];
}
