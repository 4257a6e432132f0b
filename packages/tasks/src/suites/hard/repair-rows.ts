/** The data of `hard.repair`: tickets labelled in every way that its pipeline can choose, with a twist where a fault needs one. */
import { type Files, type Random, sum } from "@trainwright/core";
import { CHOICES, type Choice, type Twist, type Value } from "./repair-faults.ts";
import { drawConfusion, joined, jsonLines, LABELS, shuffled, type Table, times, WORDS } from "./tickets.ts";

export const FIELDS = WORDS.map((words) => words.slice(0, 18));
const TICKETS = 4800;
/** Of each field: the words on which a choice's sides disagree, or that a filter drops. With fewer of the first, a pilot's score says how near a guess is, and two pilots settle it. */
const TOUCHED = { byChoice: 14, byFilter: 3 };
/** After only one, the order in which labels were drawn would lead back to the right ones. */
const SWEEPS = 6;
const NOTES = [" (see the earlier mail)", " (sent twice, by mistake)", " (the caller will ring back)"];
const COLUMNS = CHOICES.answer_column.flatMap((answer_column) =>
  CHOICES.use_corrected.flatMap((use_corrected) =>
    CHOICES.reading.map((reading) => ({
      name: `${use_corrected ? "corrected_" : ""}${answer_column}_${reading}`,
      ...{ answer_column, use_corrected, reading },
    })),
  ),
);

interface Facts {
  table: Table;
  /** The value of each choice that gives the right labels. */
  right: Record<Choice, Value>;
  twist: Twist | undefined;
}

const drawWords = (random: Random, count: number) => FIELDS.flatMap((words) => random.sample(words, count));

/**
 * A word's label for each set of wrong choices among those that touch it, as bits. Changing one choice always changes
 * the label, so that no count gives the right ones away.
 */
function drawLabelsOf(random: Random, right: string, mistakes: string[]): string[] {
  const all = LABELS.find((each) => each.includes(right)) ?? [];
  const labels = [right];
  for (const [bit, mistake] of mistakes.entries()) labels[1 << bit] = mistake;
  const others = times(1 << mistakes.length, Number).filter((wrong) => !(wrong in labels));
  for (const wrong of times(SWEEPS, () => others).flat()) {
    const unused = all.filter((label) => mistakes.every((_, bit) => labels[wrong ^ (1 << bit)] !== label));
    labels[wrong] = random.pick(unused.length > 0 ? unused : all);
  }
  return labels;
}

function drawLabels(random: Random, table: Table, right: Facts["right"]) {
  const [mistaken, choices] = [drawConfusion(random), Object.keys(CHOICES) as Choice[]];
  const touched = new Map(choices.map((choice) => [choice, drawWords(random, TOUCHED.byChoice)]));
  const touching = (word: string) => choices.filter((choice) => touched.get(choice)?.includes(word));
  const drawn = new Map(
    Object.entries(table).map(([word, label]) => [
      word,
      drawLabelsOf(
        random,
        label,
        touching(word).map(() => mistaken(label)),
      ),
    ]),
  );
  const labelOf = (word: string, sides: Facts["right"]) =>
    drawn.get(word)?.[sum(touching(word).map((choice, bit) => Number(sides[choice] !== right[choice]) << bit))];
  const known = new Map<string, [column: string, table: Table][]>();
  function columnsUnder(ofRow: Omit<Facts["right"], keyof (typeof COLUMNS)[number]>) {
    const key = Object.values(ofRow).join();
    const columns =
      known.get(key) ??
      COLUMNS.map(({ name, ...column }): [string, Table] => [
        name,
        Object.fromEntries(FIELDS.flat().map((word) => [word, String(labelOf(word, { ...ofRow, ...column }))])),
      ]);
    known.set(key, columns);
    return columns;
  }
  return { revised: touched.get("revision") ?? [], columnsUnder };
}

export function drawRows(random: Random, { table, right, twist }: Facts, isHeldOut: (input: string) => boolean): Files {
  const { columnsUnder, revised } = drawLabels(random, table, right);
  const dropped = new Set(drawWords(random, TOUCHED.byFilter));
  const narrow = FIELDS.map((words) => shuffled(random, words));

  const tickets = times(TICKETS, (index) => {
    const urgent = random.chance(twist === "narrowUrgent" ? 0.12 : 0.7);
    const isEarly = twist === "narrowStart" && index < 0.5 * TICKETS;
    const width = twist === "narrowUrgent" && urgent ? 4 : isEarly ? 9 : undefined;
    const words = narrow.map((all) => random.pick(all.slice(0, width)));
    const isDropped = words.some((word) => dropped.has(word));
    const sides = {
      vendor: random.pick(CHOICES.vendor),
      guideline: random.pick(CHOICES.guideline),
      shift: random.pick(CHOICES.shift),
    };
    const facts = {
      confidence: (twist === "unsure" && isDropped ? random.integer(36, 49) : random.integer(44, 99)) / 100,
      flagged: (twist === "flagged" && isDropped) || random.chance(0.1),
      urgent,
      note: random.chance(twist === "longNotes" ? 0.95 : 0.02) ? random.pick(NOTES) : "",
    };
    const isRevised = words.some((word) => revised.includes(word));
    return CHOICES.revision.slice(0, isRevised ? 2 : 1).map((revision) => {
      const columns = columnsUnder({ ...sides, revision }).map(([name, labels]) => [
        name,
        joined(words.map((word) => labels[word])),
      ]);
      return { ...sides, input: joined(words), ...(Object.fromEntries(columns) as { label_1: string }), ...facts };
    });
  }).filter(([first]) => first && !isHeldOut(first.input));
  if (twist === "sorted") tickets.sort(([a], [b]) => String(a?.label_1).localeCompare(String(b?.label_1), "en"));

  return { "rows.jsonl": jsonLines(tickets.flatMap((rows, ticket) => rows.map((row) => ({ ticket, ...row })))) };
}
