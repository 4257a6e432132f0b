/** A side of a comparison is a run, or some of its steps: "RUN", "RUN:3" or "RUN:1-3" in the URL. */
import { createParser, createSerializer, parseAsArrayOf } from "nuqs";

export const MAX_SIDES = 5;

export interface Side {
  runId: string;
  from?: number;
  to?: number;
}

const side = createParser<Side>({
  parse(text) {
    const [, runId, from, dash, to] = text.match(/^([\w-]+)(?::(\d{0,6})(-?)(\d{0,6}))?$/) ?? [];
    const step = (digits?: string) => (digits ? Number(digits) : undefined);
    return runId ? { runId, from: step(from), to: step(dash ? to : from) } : null;
  },
  serialize({ runId, from, to }) {
    if (from === to) return from === undefined ? runId : `${runId}:${from}`;
    return `${runId}:${from ?? ""}-${to ?? ""}`;
  },
});

export const SIDES = parseAsArrayOf(side).withDefault([]);

export const compareHref = (sides: readonly Side[]): string =>
  createSerializer({ sides: SIDES })("/compare", { sides: [...sides] });

export const letterOf = (index: number): string => String.fromCharCode(65 + index);
