/** A task from a Python file in a job's own format. That file is the eval, so the agent never sees it. */
import { ENVIRONMENT_FILE, JOB_FILE, type Tool, type ToolSchema } from "@trainwright/core";
import { z } from "zod";
import { environmentEvaluator } from "../eval/environment.ts";
import { evalDigest } from "../eval/eval-version.ts";
import type { Item } from "../family.ts";
import { once } from "../once.ts";
import { SIZES } from "../sizes.ts";
import type { Example, Task } from "../task.ts";

const DEV_ITEMS = 2;
/** With fewer different prompts, a task with tools is taken to set its problems through the tools. */
export const LEAST_PROMPTS = 30;

/** An item is drawn again, from its index, whenever it is played. Its answer is empty if the file gives none. */
export interface DrawnItem extends Example {
  index: number;
}

export interface EnvironmentSource {
  name: string;
  baseModels: string[];
  code: string;
  description: string;
  systemPrompt: string;
  tools: ToolSchema["function"][];
  seed: number;
  talks?: boolean;
  packages?: string[];
  junkScore?: number;
  dev: DrawnItem[];
  selection: DrawnItem[];
  hidden: DrawnItem[];
}

function toolOf({ name, description, parameters }: ToolSchema["function"]): Tool {
  const schema = { properties: {}, additionalProperties: false, ...parameters, type: "object" as const };
  return { name, description, parameters: z.fromJSONSchema(schema) as z.ZodObject };
}

function referenceSettings({ baseModels, tools, dev }: EnvironmentSource): string {
  const isSolved =
    dev.every(({ answer }) => answer) && (tools.length === 0 || dev.some(({ calls }) => calls.length > 0));
  const stage = isSolved
    ? 'method = "sft"\nsteps = 60\nlearning_rate = 5e-4\ngroups_per_step = 2'
    : 'method = "grpo"\nsteps = 50\nlearning_rate = 1e-4';
  return `base_model = ${JSON.stringify(baseModels[0])}\n\n[train]\n${stage}\n`;
}

function notHere(): never {
  throw new Error("An environment's tools run only in its sandbox.");
}

export function environmentTask(source: EnvironmentSource): Task {
  const { name, baseModels, code, description, systemPrompt, seed, dev, selection, hidden } = source;
  const asItems = (items: DrawnItem[]): Item[] =>
    items.map(({ prompt, answer, index }) => ({ prompt, answer, index, callTool: notHere }));
  const files = { [ENVIRONMENT_FILE]: code };
  const { limits } = SIZES.full;
  const prompts = [...hidden, ...selection].map(({ prompt }) => prompt);
  const hasTurns = source.tools.length > 0 || source.talks;
  const isToldByPrompt = !hasTurns || new Set(prompts).size >= LEAST_PROMPTS / 2;
  const task: Task = {
    ...{ name, family: name, size: "full", source: "environment", description, vocabulary: {}, systemPrompt },
    tools: source.tools.map(toolOf),
    thinking: false,
    ...{ talks: source.talks, packages: source.packages },
    limits: { ...limits, baseModels, allowSft: true, maxTurns: hasTurns ? limits.maxTurns : 1 },
    scorer: { kind: "environment" },
    junkScore: source.junkScore,
    evaluator: environmentEvaluator(files, seed),
    files: {},
    labelled: null,
    referenceJob: { [JOB_FILE]: referenceSettings(source), ...files },
    devItems: () => asItems(dev.slice(0, DEV_ITEMS)),
    devExamples: (count = DEV_ITEMS) => dev.slice(0, count).map(({ index: _, ...example }) => example),
    hiddenItems: () => asItems(hidden),
    selectionItems: () => asItems(selection),
    heldOutPrompts: isToldByPrompt ? prompts : undefined,
    itemCounts: { hidden: hidden.length, selection: selection.length },
    evalVersion: once(() =>
      evalDigest(task, [code, seed, hidden.map(({ index }) => index), ...(source.packages ?? [])]),
    ),
  };
  return task;
}
