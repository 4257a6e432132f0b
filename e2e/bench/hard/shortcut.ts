/** Splits the words into causes and stamps, by which way makes each live ticket's stamps follow an earlier one's causes. */
import { mean, sum } from "@trainwright/core";
import { jobForCauses } from "../../../packages/tasks/src/suites/hard/shortcut.ts";
import { joined, type Table, times, wordsIn } from "../../../packages/tasks/src/suites/hard/tickets.ts";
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

const MOST_LAG = 6;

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
  const rowCount = sum(Object.values(answers));
  posterior.observe((sides) => {
    const [causes, stamps] = [sides, ~sides].map((each) => tickets.map(({ answerIf }) => answerIf(each))) as [
      string[],
      string[],
    ];
    const chanceOf = (answer: string) => (answers[answer] ?? 1) / rowCount;
    const ifLagging = (most: number) =>
      stamps.reduce((total, stamp, index) => {
        const earlier = times(most, (lag) => causes[index - lag - 1]).map((cause) =>
          cause ? Number(cause === stamp) : chanceOf(stamp),
        );
        return total * (0.98 * Number(mean(earlier)) + 0.02 * chanceOf(stamp));
      }, 1);
    return causes.reduce(
      (total, answer) => total * chanceOf(answer),
      sum(times(MOST_LAG, (lag) => ifLagging(lag + 1))),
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
