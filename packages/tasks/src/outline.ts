import { toolSchemas } from "@trainwright/core";
import { type Task, variantOf } from "./task.ts";

/** What a job on a task is given, as plain data. It holds no hidden item, and so may leave the server. */
export function outlineOf(task: Task, baseModels: string[] = []) {
  const { name, systemPrompt, tools, thinking, limits, files, referenceJob, packages } = variantOf(task, {
    baseModels,
    split: "hidden",
  });
  return { name, systemPrompt, tools: toolSchemas(tools), thinking, limits, files, referenceJob, packages };
}
export type TaskOutline = ReturnType<typeof outlineOf>;
