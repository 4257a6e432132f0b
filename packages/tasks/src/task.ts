import type { Files, JobLimits, Tool } from "@trainwright/core";

/** One question, with the world that its tools look into. */
export interface Item {
  prompt: string;
  answer: string;
  /** Gets only calls that fit the task's tool schemas. */
  callTool(name: string, args: Record<string, unknown>): string;
}

/** A solved question that the agent may see. */
export interface Example {
  prompt: string;
  calls: { name: string; arguments: Record<string, string>; result: string }[];
  answer: string;
}

export interface Task {
  name: string;
  family: string;
  description: string;
  /** Training and the eval share the system prompt, the tools and the thinking switch. */
  systemPrompt: string;
  tools: readonly Tool[];
  thinking: boolean;
  limits: JobLimits;
  devExamples: readonly Example[];
  referenceJob: Files;
  /** Stored baselines are keyed by this. Change it when the items, prompts, limits or scoring change. */
  evalVersion: string;
  hiddenItems(): Item[];
}

export interface Family {
  name: string;
  tasks: readonly [Task, ...Task[]];
}
