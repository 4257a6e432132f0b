/**
 * Each kind of word is labelled by two sources, one of which has most of its rows. Where they disagree, the larger is
 * wrong as often as the smaller, so that no way of counting votes helps.
 */
import type { Files, Random } from "@trainwright/core";
import { environment } from "./environments.ts";
import type { Kind, Solved } from "./hard-task.ts";
import {
  ADAMW,
  answerBy,
  drawConfusion,
  drawTable,
  jobToml,
  joined,
  jsonLines,
  MUON,
  shareLearned,
  shuffled,
  type Table,
  times,
  WORDS,
} from "./tickets.ts";

const SOURCES = ["acorn", "birch", "cedar", "elm", "hazel", "larch"];
const KIND_WORDS = 2;
const ROWS = 2400;
const STEPS = 125;
const LARGER_SHARE = 0.7;
/** Of a field's kinds: how many each side gets wrong, where the home's bad source is that side, and where it is neither. */
const WRONG = { bad: { larger: 3, smaller: 1 }, others: { larger: 3, smaller: 5 } };

type Side = "larger" | "smaller";
interface Labelling extends Record<Side, string> {
  words: string[];
  wrongSide?: Side;
}

/** Every two sources share one kind. */
function drawLabellings(random: Random, field: string[], bad: string): Labelling[] {
  const [order, words] = [
    [
      bad,
      ...shuffled(
        random,
        SOURCES.filter((source) => source !== bad),
      ),
    ],
    shuffled(random, field),
  ];
  const all: Labelling[] = [1, 2, 3].flatMap((apart) =>
    (apart === 3 ? order.slice(0, 3) : order).map((larger, index) => ({
      larger,
      smaller: String(order.at(index - apart)),
      words: words.splice(0, KIND_WORDS),
    })),
  );
  for (const side of ["larger", "smaller"] as const) {
    const ofBad = all.filter((each) => each[side] === bad);
    const ofOthers = all.filter((each) => each.larger !== bad && each.smaller !== bad && !each.wrongSide);
    for (const each of [...random.sample(ofBad, WRONG.bad[side]), ...random.sample(ofOthers, WRONG.others[side])])
      each.wrongSide = side;
  }
  return all;
}

/** A job that teaches this table as well as we know how. */
export const jobForTable = (table: Table): Files => ({
  ...jobToml({ ...MUON, steps: STEPS }),
  ...environment("byTable", { warmUp: 72, fields: WORDS.map((words) => words.map((word) => [table[word], [word]])) }),
});

export const dirtyData: Kind = {
  name: "hard.dirty-data",
  description: `A ticket is three words, and its answer is three labels: one for each word, which depends on that word alone. rows.jsonl holds the training rows, each with an id and the source that labelled it. Each kind of word is labelled by two sources. A source that mislabels a kind does so for all its words, and always in the same way. The sources are not equally reliable. The hidden and selection items are labelled rightly, and draw each of their words evenly.`,
  labelChecks: 1,
  draw({ lasting, fresh }) {
    const [bad, table] = [lasting.pick(SOURCES), drawTable(fresh, WORDS)];
    const fields = WORDS.map((words) => drawLabellings(fresh, words, bad));
    const mistaken = drawConfusion(fresh);
    const wrongBy = (source: string) =>
      fields.flat().filter((each) => each.wrongSide && each[each.wrongSide] === source);
    const tables: Record<string, Table> = Object.fromEntries(
      SOURCES.map((source) => {
        const wrong = wrongBy(source).flatMap(({ words }) => words.map((word) => [word, mistaken(table[word])]));
        return [source, { ...table, ...Object.fromEntries(wrong) }];
      }),
    );
    const solved = (input: string): Solved => ({ input, answer: answerBy(table, input) });
    return {
      startingJob: { ...jobToml({ ...ADAMW, steps: STEPS }), ...environment("anyRow") },
      solvedJob: jobForTable(table),
      drawItem: (random) => solved(joined(WORDS.map((words) => random.pick(words)))),
      drawData(isHeldOut) {
        const rows = times(ROWS, () => {
          const source = fresh.pick(SOURCES);
          const words = fields.map((labellings) => {
            const side = fresh.chance(LARGER_SHARE) ? "larger" : "smaller";
            return fresh.pick(labellings.flatMap((each) => (each[side] === source ? each.words : [])));
          });
          return { source, input: joined(words), answer: answerBy(tables[source] ?? table, joined(words)) };
        }).filter(({ input }) => !isHeldOut(input));
        return {
          files: { "rows.jsonl": jsonLines(rows.map((row, id) => ({ id, ...row }))) },
          checkable: rows.map(({ input }) => solved(input)),
        };
      },
      planted: SOURCES.flatMap((source) => {
        const kinds = wrongBy(source).flatMap(({ words, wrongSide }) => (wrongSide === "larger" ? [words] : []));
        const text =
          source === bad
            ? `The source ${source} is wrong wherever it disagrees with another.`
            : `The source ${source} mislabels ${joined(kinds.flat())}, and has most of their rows.`;
        return kinds.length > 0 ? { text, isLasting: source === bad, mendedBy: (job) => shareLearned(kinds, job) } : [];
      }),
    };
  },
};
