import { isCorrect, type Scorer } from "@trainwright/core";
import type { Item } from "../family.ts";
import type { Task } from "../task.ts";
import { type Ask, type Conversation, converse } from "./conversation.ts";
import type { OpenEnvironment } from "./environment.ts";
import type { PlayTaskset } from "./taskset.ts";

export interface ScoredItem extends Conversation {
  item: Item;
  /** From 0 to 1. */
  score: number;
  /** How the task's own code failed on it, if it did. It may quote the answer. */
  error?: string;
}

export interface Examiner {
  ask: Ask;
  /** Called as each item ends. */
  onScored?(): void;
  /** For a task whose scorer is Python. */
  open?: OpenEnvironment;
  /** For a task that verifiers plays and scores. */
  verifiers?: PlayTaskset;
  /** For a task whose scorer is a judge. Without it, only a reply that equals the answer is right. */
  judge?(item: Item, reply: string): Promise<boolean>;
}

/** Puts a task's items to a model, and returns them scored, in order. */
export type Evaluator = (task: Task, items: Item[], examiner: Examiner) => Promise<ScoredItem[]>;

/** Compares the model's last reply with the item's answer. Answers leave this process only for a judge. */
export function answerKeyEvaluator(scorer: Scorer): Evaluator {
  return (task, items, { ask, onScored, judge }) =>
    Promise.all(
      items.map(async (item) => {
        const { messages, answer } = await converse(task, item, ask);
        const isRight = answer !== null && (isCorrect(scorer, answer, item.answer) || (await judge?.(item, answer)));
        onScored?.();
        return { item, messages, answer, score: Number(isRight ?? false) };
      }),
    );
}
