import {
  type Files,
  JOB_FILE,
  type JobLimits,
  mean,
  type Scorer,
  type Split,
  type TaskSize,
  type TaskSummary,
  type Tool,
} from "@trainwright/core";
import type { SecretSeeds } from "@trainwright/db";
import type { Evaluator } from "./eval/evaluator.ts";
import type { Item, ToolArguments } from "./family.ts";
import type { Instance } from "./instance.ts";
import type { LabelledJobs } from "./sources/labelled/jobs.ts";

/** A solved question that the agent may see. */
export interface Example {
  prompt: string;
  calls: { name: string; arguments: ToolArguments; result: string }[];
  /** Where the environment talks back: each reply before the last, and the user's turn after it. */
  exchanges?: { reply: string; response: string }[];
  answer: string;
}

/** What only a task made from a file of inputs and answers has. */
export interface Labelled {
  trainItems: number;
  /** Null unless the answers are a few labels. */
  labels: string[] | null;
  /** The hidden score of always giving the commonest training answer. Null unless the answers are labels. */
  majorityBaseline: number | null;
  /** The commonest training answer, if any occurs twice. */
  majorityAnswer: string | undefined;
  inputColumns: string[];
  trainedColumns: string[];
  readsHistory: boolean;
  jobs: LabelledJobs;
}

export interface Task {
  name: string;
  family: string;
  size: TaskSize;
  description: string;
  vocabulary: Record<string, readonly string[]>;
  /** Training and the eval share the system prompt, the tools and the thinking switch. */
  systemPrompt: string;
  tools: readonly Tool[];
  thinking: boolean;
  limits: JobLimits;
  /** Whether its environment answers the model in the user's turn. */
  talks?: boolean;
  /** What its sandboxes can import besides the standard library, as pinned requirements. */
  packages?: readonly string[];
  /** An environment is its own scorer. */
  scorer: Scorer | { kind: "environment" };
  source?: TaskSummary["source"];
  datasetVersion?: number;
  /** The best score that a reply or a job is known to get without solving the task. */
  junkScore?: number;
  evaluator: Evaluator;
  /** Added to every workspace, read-only. */
  files: Files;
  labelled: Labelled | null;
  referenceJob: Files;
  devItems(): Item[];
  devExamples(count?: number): Example[];
  itemCounts: Record<Split, number>;
  /** The items that jobs are scored on. */
  hiddenItems(): Item[];
  /** For pilots, and for choosing among jobs. */
  selectionItems(): Item[];
  /** The prompts of its hidden and selection items, if a job that draws its own examples could come upon them. */
  heldOutPrompts?: string[];
  /** The same task with other items, if its own follow from our source. */
  withSecretItems?(seeds: SecretSeeds): Task;
  /** Only for a task with instances. Where no instance was asked for, it is one for practice that is the same in every home. */
  instance?: Instance;
  /** `draw` gives the same instance other items. */
  instanceOf?(seeds: SecretSeeds, number: number, draw?: number): Task;
  /** A digest of the eval. Stored baselines are keyed by it. */
  evalVersion(): string;
}

/** What a run or a job may change about a task. */
export interface TaskVariant {
  /** Empty keeps the task's own. */
  baseModels: readonly string[];
  split: Split;
}

export function variantOf(task: Task, { baseModels, split }: TaskVariant): Task {
  const [first] = baseModels;
  const job = task.referenceJob[JOB_FILE]?.replace(/^base_model = .*/, () => `base_model = ${JSON.stringify(first)}`);
  return {
    ...task,
    ...(first &&
      job && { limits: { ...task.limits, baseModels }, referenceJob: { ...task.referenceJob, [JOB_FILE]: job } }),
    ...(split === "selection" && {
      hiddenItems: task.selectionItems,
      evalVersion: () => `${task.evalVersion()}-selection`,
    }),
  };
}

const CHARS_PER_TOKEN = 3;
/** A call and its result are wrapped in tags, JSON and two changes of role. */
const CALL_TOKENS = 40;
const TURN_TOKENS = 8;

/** Roughly how long a right rollout is, without the system prompt and the tools. */
export function typicalRolloutTokens(task: Task): number {
  const lengths = task.devExamples().map(({ prompt, calls, exchanges = [], answer }) => {
    const text = [
      prompt,
      answer,
      ...exchanges.flatMap(Object.values),
      ...calls.flatMap((call) => [JSON.stringify(call.arguments), call.result]),
    ].join("");
    return text.length / CHARS_PER_TOKEN + calls.length * CALL_TOKENS + (2 * exchanges.length + 1) * TURN_TOKENS;
  });
  return Math.round(mean(lengths) ?? 0);
}

export function describeTask({
  name,
  family,
  size,
  description,
  limits,
  labelled,
  itemCounts,
  source,
  junkScore,
}: Task): TaskSummary {
  const train = labelled?.trainItems ?? 0;
  const { selection, hidden } = itemCounts;
  const { baseModels, timeLimitSeconds } = limits;
  const { labels = null, majorityBaseline = null } = labelled ?? {};
  const counts = { items: train + selection + hidden, train, selection, hidden };
  return {
    name,
    family,
    size,
    description,
    baseModels,
    timeLimitSeconds,
    ...counts,
    labels,
    majorityBaseline,
    ...(source && { source }),
    ...(junkScore !== undefined && { junkScore }),
  };
}
