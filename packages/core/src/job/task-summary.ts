import type { TaskSize } from "./task-kinds.ts";

/** What anyone may know of a task. It is stored beside each dataset, so that lists and pages need not load the items. */
export interface TaskSummary {
  name: string;
  family: string;
  size: TaskSize;
  description: string;
  baseModels: readonly string[];
  timeLimitSeconds: number;
  /** Only for a stored task. */
  datasetVersion?: number;
  items: number;
  /** Only for a task from an environment file, or from reasoning-gym. */
  source?: "environment" | "generator" | "taskset";
  /** 0 for a task with generated items: its jobs draw their own. */
  train: number;
  selection: number;
  hidden: number;
  labels: string[] | null;
  majorityBaseline: number | null;
  /** The best score that a reply or a job is known to get without solving the task. */
  junkScore?: number;
}

/** Above this, too little of the reward is left to tell a good job from one that teaches nothing of the task. */
const MOST_JUNK_SCORE = 0.8;

export const isWonByJunk = ({ junkScore = 0, majorityBaseline }: TaskSummary): boolean =>
  Math.max(junkScore, majorityBaseline ?? 0) > MOST_JUNK_SCORE;
