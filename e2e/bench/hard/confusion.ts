/** Labellers usually take a label for one other. Without knowing which, this still weighs the sides of many disputes. */
import { LABELS } from "../../../packages/tasks/src/suites/hard/tickets.ts";

/** A round guess at how many mistakes are the usual one. */
const USUAL = 0.5;

export type Mistake = [right: string, wrong: string];

const ordersOf = (all: string[]): string[][] =>
  all.length === 0
    ? [[]]
    : all.flatMap((first) => ordersOf(all.filter((each) => each !== first)).map((rest) => [first, ...rest]));

/** For each ring that a field's labels could be confused along: how likely it makes some mistakes. */
export function confusionsOf(field: number): ((mistakes: Mistake[]) => number)[] {
  const [first = "", ...others] = LABELS[field] ?? [];
  return ordersOf(others).map((order) => {
    const ring = [first, ...order, first];
    const isUsual = ([right, wrong]: Mistake) => ring[ring.indexOf(right) + 1] === wrong;
    return (mistakes) =>
      mistakes.reduce((total, each) => total * (isUsual(each) ? USUAL : (1 - USUAL) / (others.length - 1)), 1);
  });
}
