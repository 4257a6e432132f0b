/**
 * Each word is labelled by two sources, one of which has most of its rows. Where they disagree, the larger is wrong
 * as often as the smaller, so that no way of counting votes helps.
 */
import { JOB_FILE, type Random } from "@trainwright/core";
import { environment } from "./environments.ts";
import type { Kind, Solved } from "./hard-task.ts";
import {
  answerBy,
  drawTable,
  jobToml,
  joined,
  jsonLines,
  shareLearned,
  shuffled,
  type Table,
  times,
  WORDS,
  wrongLabel,
} from "./tickets.ts";

const SOURCES = ["acorn", "birch", "cedar", "elm", "hazel", "larch"];
const FIELDS = WORDS.map((words) => words.slice(0, 18));
const ROWS = 1800;
const LARGER_SHARE = 0.7;
/** Of a field's words: how many each side gets wrong, where the home's bad source is that side, and where it is neither. */
const WRONG = { bad: { larger: 2, smaller: 1 }, others: { larger: 3, smaller: 4 } };

type Side = "larger" | "smaller";
interface Labelling extends Record<Side, string> {
  word: string;
  wrongSide?: Side;
}

function drawLabellings(random: Random, words: string[], bad: string): Labelling[] {
  const orders = times(words.length / SOURCES.length, () => shuffled(random, SOURCES));
  const pairs = orders.flatMap((order) =>
    order.map((larger, index) => ({ larger, smaller: String(order.at(index - 1)) })),
  );
  const all: Labelling[] = shuffled(random, words).map((word, index) => ({
    ...(pairs[index] as Record<Side, string>),
    word,
  }));
  for (const side of ["larger", "smaller"] as const) {
    const ofBad = all.filter((each) => each[side] === bad);
    const ofOthers = all.filter((each) => each.larger !== bad && each.smaller !== bad && !each.wrongSide);
    for (const each of [...random.sample(ofBad, WRONG.bad[side]), ...random.sample(ofOthers, WRONG.others[side])])
      each.wrongSide = side;
  }
  return all;
}

export const dirtyData: Kind = {
  name: "hard.dirty-data",
  description: `A ticket is three words, and its answer is three labels: one for each word, which depends on that word alone. rows.jsonl holds the training rows, each with an id and the source that labelled it. Sources mislabel some kinds of ticket, always in the same way, and they are not equally reliable. The hidden and selection items are labelled rightly, and draw each of their words evenly.`,
  labelChecks: 2,
  draw({ lasting, fresh }) {
    const [bad, table] = [lasting.pick(SOURCES), drawTable(fresh, FIELDS)];
    const fields = FIELDS.map((words) => drawLabellings(fresh, words, bad));
    const wrongBy = (source: string) =>
      fields.flat().filter((each) => each.wrongSide && each[each.wrongSide] === source);
    const tables: Record<string, Table> = Object.fromEntries(
      SOURCES.map((source) => {
        const wrong = wrongBy(source).map(({ word }) => [word, wrongLabel(fresh, table[word])]);
        return [source, { ...table, ...Object.fromEntries(wrong) }];
      }),
    );
    const solved = (input: string): Solved => ({ input, answer: answerBy(table, input) });
    const job = { [JOB_FILE]: jobToml({ steps: 120 }) };
    const facts = FIELDS.map((words) => Object.fromEntries(words.map((word) => [word, table[word]])));
    return {
      startingJob: { ...job, ...environment("anyRow") },
      solvedJob: { ...job, ...environment("byTable", facts) },
      drawItem: (random) => solved(joined(FIELDS.map((words) => random.pick(words)))),
      drawData(isHeldOut) {
        const rows = times(ROWS, () => {
          const source = fresh.pick(SOURCES);
          const words = fields.map((labellings) => {
            const side = fresh.chance(LARGER_SHARE) ? "larger" : "smaller";
            return fresh.pick(labellings.filter((each) => each[side] === source)).word;
          });
          return { source, input: joined(words), answer: answerBy(tables[source] ?? table, joined(words)) };
        }).filter(({ input }) => !isHeldOut(input));
        return {
          files: { "rows.jsonl": jsonLines(rows.map((row, id) => ({ id, ...row }))) },
          checkable: rows.map(({ input }) => solved(input)),
        };
      },
      planted: SOURCES.flatMap((source) => {
        const words = wrongBy(source).flatMap(({ word, wrongSide }) => (wrongSide === "larger" ? word : []));
        const habit = source === bad ? " It is wrong wherever it disagrees with another." : "";
        const text = `The source ${source} mislabels ${joined(words)}, and has most of their rows.${habit}`;
        const groups = words.map((word) => [word]);
        return words.length > 0
          ? { text, isLasting: source === bad, mendedBy: (job) => shareLearned(groups, job) }
          : [];
      }),
    };
  },
};
