import { z } from "zod";
import { check, messageOf } from "../errors.ts";
import { isTooDeep, TOO_DEEP } from "../json.ts";
import type { FunctionCall } from "./messages.ts";

export interface Tool {
  name: string;
  description: string;
  parameters: z.ZodObject;
  /** How the model is shown it, where an outside harness decides that. */
  shownAs?: ToolSchema;
}

export interface ToolSchema {
  type: "function";
  function: { name: string; description: string; parameters: Record<string, unknown> };
}

export function toolSchemas(tools: readonly Tool[]): ToolSchema[] {
  return tools.map(({ name, description, parameters, shownAs }) => {
    if (shownAs) return shownAs;
    const { $schema: _, ...schema } = z.toJSONSchema(parameters);
    return { type: "function", function: { name, description, parameters: schema } };
  });
}

export type CheckedCall<T extends Tool> = { tool: T; arguments: Record<string, unknown> } | { error: string };

/** The one check of a call, for the agent, training and the eval. An error is worded for the model to act on. */
export function checkToolCall<T extends Tool>(tools: readonly T[], call: FunctionCall): CheckedCall<T> {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) {
    const problem = call.name ? `There is no tool "${call.name.slice(0, 100)}"` : "The call names no tool";
    const choices =
      tools.length > 0 ? `The tools are ${tools.map(({ name }) => name).join(", ")}` : "This task has none";
    return { error: `Error: ${problem}. ${choices}.` };
  }

  let parsed: unknown;
  try {
    parsed = JSON.parse(call.arguments.trim() || "{}");
  } catch (error) {
    return { error: `Error: The arguments of ${tool.name} are not valid JSON: ${messageOf(error)}` };
  }
  if (isTooDeep(parsed)) return { error: `Error: The arguments of ${tool.name} cannot be read: ${TOO_DEEP}.` };
  if (typeof parsed === "string") {
    return { error: `Error: The arguments of ${tool.name} must be a JSON object, not a string that holds one.` };
  }
  const checked = check(tool.parameters, parsed);
  if (!checked.ok) return { error: `Error: Bad arguments for ${tool.name}: ${checked.errors.join("; ")}` };
  return { tool, arguments: checked.value };
}
