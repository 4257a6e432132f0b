import {
  type Answered,
  byField,
  byLabel,
  type Confusion,
  type EvalItem,
  type Evaluation,
  type ItemScores,
  labelFinder,
  Random,
  sum,
} from "@trainwright/core";
import { MAX_LISTED_LABELS } from "../sources/labelled/labels.ts";
import type { Task } from "../task.ts";
import type { Ask } from "./conversation.ts";
import type { Examiner, ScoredItem } from "./evaluator.ts";

/** Each item under way holds a connection, and a process may have only so many. */
const MOST_AT_ONCE = 512;
const LEAST_SAMPLE = 16;
/** Of the time that is left, as a batch may be slower than those before it. */
const SAFE_SHARE = 0.75;

export interface EvalResult extends Evaluation {
  confusion: Confusion | null;
  scored: ScoredItem[];
}

export interface EvalOptions extends Pick<Examiner, "open" | "verifiers" | "judge"> {
  onProgress?(done: number, total: number): void;
  /** Either makes it a sample, which is the same for every model as far as it goes. */
  seconds?: number;
  count?: number;
}

/** A model's mean score on the hidden items. */
export async function scoreHidden(task: Task, ask: Ask, options: EvalOptions = {}): Promise<EvalResult> {
  const { onProgress, seconds, count, ...examiner } = options;
  const all = task.hiddenItems();
  const isSample = seconds !== undefined || count !== undefined;
  const places = [...all.entries()];
  const order = isSample ? new Random("sample").sample(places, Math.min(all.length, count ?? all.length)) : places;
  const startedAt = performance.now();
  const elapsed = () => (performance.now() - startedAt) / 1000;
  const results: [index: number, ScoredItem][] = [];
  const fitting = (limit: number) => (results.length * Math.max(0, limit - elapsed())) / elapsed();
  function nextSize(): number {
    if (seconds === undefined) return MOST_AT_ONCE;
    if (results.length === 0) return LEAST_SAMPLE;
    const size = Math.min(MOST_AT_ONCE, Math.floor(SAFE_SHARE * fitting(seconds)));
    return size < Math.min(LEAST_SAMPLE, order.length - results.length) ? 0 : size;
  }

  let [done, total] = [0, seconds === undefined ? order.length : Math.min(order.length, LEAST_SAMPLE)];
  const onScored = () => onProgress?.(++done, total);
  onProgress?.(done, total);
  for (let size = nextSize(); size > 0 && results.length < order.length; size = nextSize()) {
    const batch = order.slice(results.length, results.length + size);
    total = Math.max(total, results.length + batch.length);
    const scored = await task.evaluator(
      task,
      batch.map(([, item]) => item),
      { ...examiner, ask, onScored },
    );
    results.push(...batch.map(([index], at): [number, ScoredItem] => [index, scored[at] as ScoredItem]));
    if (seconds !== undefined) total = Math.min(order.length, results.length + Math.floor(fitting(seconds)));
  }

  results.sort(([a], [b]) => a - b);
  const items = results.map(
    ([index, { item, answer, score, messages }]): EvalItem => ({
      index,
      answer: item.answer,
      reply: answer,
      score,
      messages: messages.slice(1),
    }),
  );
  const itemScores: ItemScores = all.map(() => null);
  for (const { index, score } of items) itemScores[index] = score;
  const [labels, isMultiLabel] = [task.labelled?.labels, task.scorer.kind === "set"];
  return {
    score: sum(items.map(({ score }) => score)) / items.length,
    cutOffShare: items.filter(({ reply }) => reply === null).length / items.length,
    itemScores,
    breakdown:
      (labels && task.scorer.kind !== "json" ? null : byField(items)) ??
      (labels ? byLabel(items, labels, isMultiLabel) : null),
    confusion: labels && !isMultiLabel && labels.length <= MAX_LISTED_LABELS ? confusionOf(labels, items) : null,
    items,
    seconds: elapsed(),
    scored: results.map(([, scored]) => scored),
  };
}

function confusionOf(labels: string[], answered: Answered[]): Confusion {
  const labelOf = labelFinder(labels);
  const counts = labels.map((right) => {
    const replies = answered.filter(({ answer }) => answer === right).map(({ reply }) => labelOf(reply));
    return [...labels, undefined].map((given) => replies.filter((reply) => reply === given).length);
  });
  return { labels, counts };
}
