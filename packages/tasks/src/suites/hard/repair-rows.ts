/** The data of `hard.repair`: tickets labelled in every way that its pipeline can choose, with a twist where a fault needs one. */
import { type Files, type Random, sum } from "@trainwright/core";
import { CHOICES, type Choice, type Twist, type Value } from "./repair-faults.ts";
import { drawConfusion, joined, jsonLines, LABELS, shuffled, type Table, times, WORDS } from "./tickets.ts";

export const FIELDS = WORDS.map((words) => words.slice(0, 18));
const TICKETS = 3600;
/** Of each field: the words on which a choice's sides disagree, or that a filter drops. */
const TOUCHED = { byChoice: 9, byFilter: 3 };
const NOTES = [" (see the earlier mail)", " (sent twice, by mistake)", " (the caller will ring back)"];

interface Facts {
  table: Table;
  /** The value of each choice that gives the right labels. */
  right: Record<Choice, Value>;
  twist: Twist | undefined;
}

export function drawRows(random: Random, { table, right, twist }: Facts, isHeldOut: (input: string) => boolean): Files {
  const drawWords = (count: number) => FIELDS.flatMap((words) => random.sample(words, count));
  const { drawMistake, mistaken } = drawConfusion(random);
  const choices = Object.keys(CHOICES) as Choice[];
  const mistakes = Object.fromEntries(
    choices.map((choice) => [choice, new Map(drawWords(TOUCHED.byChoice).map((word) => [word, drawMistake()]))]),
  ) as Record<Choice, Map<string, number>>;
  const labelOf = (word: string, sides: Record<Choice, Value>) =>
    mistaken(
      table[word],
      sum(choices.map((choice) => (sides[choice] !== right[choice] && mistakes[choice].get(word)) || 0)),
    );
  const dropped = new Set(drawWords(TOUCHED.byFilter));
  const narrow = FIELDS.map((words) => shuffled(random, words));

  const tickets = times(TICKETS, (index) => {
    const urgent = random.chance(twist === "narrowUrgent" ? 0.12 : 0.7);
    const isEarly = twist === "narrowStart" && index < 0.5 * TICKETS;
    const width = twist === "narrowUrgent" && urgent ? 4 : isEarly ? 9 : undefined;
    const words = narrow.map((all) => random.pick(all.slice(0, width)));
    const isDropped = words.some((word) => dropped.has(word));
    const sides = { vendor: random.pick(CHOICES.vendor), guideline: random.pick(CHOICES.guideline) };
    const facts = {
      confidence: (twist === "unsure" && isDropped ? random.integer(36, 49) : random.integer(44, 99)) / 100,
      flagged: (twist === "flagged" && isDropped) || random.chance(0.1),
      urgent,
      note: random.chance(twist === "longNotes" ? 0.95 : 0.02) ? random.pick(NOTES) : "",
    };
    const isRevised = words.some((word) => mistakes.revision.has(word));
    return CHOICES.revision.slice(0, isRevised ? 2 : 1).map((revision) => {
      const answer = (answer_column: string) =>
        joined(words.map((word) => labelOf(word, { ...sides, revision, answer_column, apply_corrections: false })));
      return { ...sides, input: joined(words), label: answer("label"), review: answer("review"), ...facts };
    });
  }).filter(([first]) => first && !isHeldOut(first.input));
  if (twist === "sorted") tickets.sort(([a], [b]) => String(a?.label).localeCompare(String(b?.label), "en"));

  const corrections = [...mistakes.apply_corrections].map(([word, places]) => {
    const labels = LABELS.find((each) => each.includes(String(table[word]))) ?? [];
    return [
      word,
      Object.fromEntries(labels.map((label) => [label, mistaken(label, right.apply_corrections ? -places : places)])),
    ];
  });
  return {
    "rows.jsonl": jsonLines(tickets.flatMap((rows, ticket) => rows.map((row) => ({ ticket, ...row })))),
    "corrections.json": `${JSON.stringify(Object.fromEntries(corrections))}\n`,
  };
}
