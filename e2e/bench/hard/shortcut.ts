/** Splits the words into causes and stamps, by how the live tickets' labels then go together, and how their stamps then err. */
import { sum } from "@trainwright/core";
import { jobForCauses } from "../../../packages/tasks/src/suites/hard/shortcut.ts";
import { joined, LABELS, type Table, times, wordsIn } from "../../../packages/tasks/src/suites/hard/tickets.ts";
import { Posterior } from "./posterior.ts";
import type { Investigator } from "./seat.ts";

const SURVEY = `
from collections import Counter
rows, live = ([json.loads(line) for line in open(name)] for name in ("rows.jsonl", "live.jsonl"))
table, partners = {}, set()
for row in rows:
    words = row["input"].split(", ")
    for field, label in enumerate(row["answer"].split(", ")):
        table |= dict.fromkeys(words[2 * field : 2 * field + 2], label)
        partners.add((field, *words[2 * field : 2 * field + 2]))
result = {"table": table, "partners": sorted(partners), "answers": Counter(row["answer"] for row in rows), "live": live}`;

type Partners = [field: number, left: string, right: string];
interface Survey {
  table: Table;
  partners: Partners[];
  answers: Record<string, number>;
  live: { id: number; input: string }[];
}

/** A round guess at how much commoner one direction of error is than the other. */
const USUAL_ODDS = 4;

const bitOf = (sides: number, place: number) => (sides >> place) & 1;
const pairsIn = (input: string) => times(3, (field) => wordsIn(input).slice(2 * field, 2 * field + 2));

/** Words that ever stand side by side are of one family. */
function familiesOf({ partners, live }: Survey): Partners[][] {
  let families = partners.map((each) => [each]);
  for (const pair of live.flatMap(({ input }) => pairsIn(input))) {
    const met = families.filter((family) => family.some(([, ...words]) => words.some((word) => pair.includes(word))));
    families = [...families.filter((family) => !met.includes(family)), met.flat()];
  }
  return families;
}

export const investigateShortcut: Investigator = async (seat) => {
  const survey = await seat.python<Survey>(SURVEY);
  const [{ table, answers }, families] = [survey, familiesOf(survey)];
  const placeOf = new Map(families.flatMap((family, place) => family.map(([, left]) => [left, place])));
  const tickets = survey.live.map(({ id, input }) => {
    const pairs = pairsIn(input).map(([left = "", right = ""]) => ({
      place: Number(placeOf.get(left)),
      labels: [table[left], table[right]],
    }));
    // A family's bit is set if its cause is on the right.
    return { id, answerIf: (sides: number) => joined(pairs.map(({ place, labels }) => labels[bitOf(sides, place)])) };
  });
  const posterior = new Posterior(times(2 ** families.length, Number));
  posterior.observe((sides) => {
    const [causes, stamps] = [sides, ~sides].map((each) => tickets.map(({ answerIf }) => answerIf(each))) as [
      string[],
      string[],
    ];
    const ofDirection = (field: number) => {
      const placeOf = (answer: string | undefined) =>
        Number(LABELS[field]?.indexOf(String(wordsIn(String(answer))[field])));
      const errors = causes.map((cause, index) => (placeOf(stamps[index]) - placeOf(cause) + 3) % 3);
      return sum([1, 2].map((usual) => USUAL_ODDS ** errors.filter((error) => error === usual).length));
    };
    return causes.reduce(
      (total, answer) => total * (answers[answer] ?? 1),
      times(3, ofDirection).reduce((a, b) => a * b),
    );
  });
  const checked = posterior.mostTelling(tickets, ({ answerIf }, sides) => answerIf(sides));
  const right = await seat.rightAnswer(checked.id);
  posterior.observe((sides) => Number(checked.answerIf(sides) === right));

  const causes = families.flatMap((family, place) => {
    const side = Number(posterior.isLikely((sides) => bitOf(sides, place) === 1));
    const stamps = family.map(([, ...words]) => String(words[1 - side]));
    return family.map(([field, ...words]) => ({
      field,
      stamps,
      word: String(words[side]),
      label: table[words[0]],
      isStampLeft: side === 1,
    }));
  });
  return jobForCauses(times(3, (field) => causes.filter((cause) => cause.field === field)));
};
