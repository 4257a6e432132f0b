/** How often a task is played, beside the others. */
import { z } from "zod";

const TASK_WEIGHT = /^(.*?)\s*=\s*(\d*\.?\d+)$/;

/** A list, where a table might be expected, as a task's name may have a dot in it. */
export const TaskWeights = z
  .array(
    z
      .string()
      .trim()
      .refine((text) => Number(text.match(TASK_WEIGHT)?.[2]) > 0, 'must be like "ledger=3", with a weight above 0'),
  )
  .max(1000);

export function taskWeightsOf({ taskWeights }: { taskWeights: string[] }): [name: string, weight: number][] {
  return taskWeights.map((text) => {
    const [, name = "", weight] = text.match(TASK_WEIGHT) ?? [];
    return [name, Number(weight)];
  });
}
