import { type JobLimits, Random, type Tool } from "@trainwright/core";
import { z } from "zod";
import type { Family, Task } from "../task.ts";
import { referenceJob } from "./reference-job.ts";
import { drawQuestion, PEOPLE, RELATIONS } from "./world.ts";

const HIDDEN_ITEMS = 100;
const DEV_EXAMPLES = 2;

const lookup: Tool = {
  name: "lookup",
  description: "Returns the name of the person who has this relation to the given person.",
  parameters: z.strictObject({ person: z.string(), relation: z.string() }),
};

const NANO_LIMITS: JobLimits = {
  baseModels: ["nano-small", "nano-large"],
  maxSteps: 40,
  maxGroupsPerStep: 16,
  maxGroupSize: 16,
  maxTurns: 6,
  maxTokens: 64,
  maxLoraRank: 16,
  allowFullTraining: true,
  maxContextTokens: 256,
  timeLimitSeconds: 60,
  callSeconds: 2,
  memoryMb: 512,
};

function nanoTask(name: string, hops: readonly number[]): Task {
  const draw = (split: string, count: number) =>
    Array.from({ length: count }, (_, index) =>
      drawQuestion(new Random(name, split, index), hops[index % hops.length] ?? 0),
    );
  return {
    name,
    family: "multi-hop",
    description: [
      `Teach a small model to answer questions that need ${hops.join(" or ")} lookups in a row.`,
      `Each question has its own random world of the people ${PEOPLE.join(", ")}, and the relations ${RELATIONS.join(", ")}.`,
    ].join("\n"),
    systemPrompt: "Use lookup, then answer with a name.",
    tools: [lookup],
    thinking: false,
    limits: NANO_LIMITS,
    devExamples: draw("dev", DEV_EXAMPLES).map(({ solution }) => solution),
    referenceJob: referenceJob(hops),
    evalVersion: "1",
    hiddenItems: () => draw("hidden", HIDDEN_ITEMS).map(({ item }) => item),
  };
}

export const multiHop: Family = {
  name: "multi-hop",
  tasks: [nanoTask("multi-hop-2", [2]), nanoTask("multi-hop-3", [3]), nanoTask("multi-hop-mixed", [2, 3])],
};
