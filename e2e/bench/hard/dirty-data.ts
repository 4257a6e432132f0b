/** Finds which side of each dispute is right, from the direction of the mistakes, a checked label, and its pilots' scores and failures. */
import { MAX_SEED, Random, sum } from "@trainwright/core";
import { jobForTable } from "../../../packages/tasks/src/suites/hard/dirty-data.ts";
import { answerBy, type Table, times, wordsIn } from "../../../packages/tasks/src/suites/hard/tickets.ts";
import { confusionsOf } from "./confusion.ts";
import { Posterior } from "./posterior.ts";
import type { Investigator } from "./seat.ts";

const SURVEY = `
from collections import Counter, defaultdict
rows = [json.loads(line) for line in open("rows.jsonl")]
votes = defaultdict(Counter)
for row in rows:
    for field, (word, label) in enumerate(zip(row["input"].split(", "), row["answer"].split(", "))):
        votes[field, word][row["source"], label] += 1
table, disputes = {}, defaultdict(dict)
for (field, word), counts in votes.items():
    (larger, label), (smaller, other) = sorted(counts, key=counts.get, reverse=True)
    table[word] = label
    if label != other:
        disputes[field, *sorted([larger, smaller])][word] = {larger: label, smaller: other}
disputed = {word for words in disputes.values() for word in words}
questions = [[row["id"], row["input"]] for row in rows if disputed.issuperset(row["input"].split(", "))]
result = {
    "table": table,
    "disputes": [[field, sources, [[word, *map(by.get, sources)] for word, by in words.items()]] for (field, *sources), words in disputes.items()],
    "questions": questions[:40],
}`;

interface Survey {
  table: Table;
  disputes: [field: number, sources: [string, string], words: [word: string, first: string, second: string][]][];
  questions: [id: number, input: string][];
}

/** For each dispute, whether the second of its sources is right. */
type Sides = boolean[];

/** What the job gets right of a table that it is given, and how much that varies. */
const LEARNED = { share: 0.94, spread: 0.06, sampling: 0.025 };
const [WORDS_IN_FIELD, PILOTS, DRAWS] = [30, 2, 40_000];

function pickBy<T>(options: T[], weightOf: (option: T) => number): (random: Random) => T {
  let total = 0;
  const bounds = options.map((option) => (total += weightOf(option)));
  return (random) => {
    const point = (total * random.integer(0, MAX_SEED - 1)) / MAX_SEED;
    return options[bounds.findIndex((bound) => bound > point)] as T;
  };
}

/** Draws hypotheses, supposing that one source loses all its disputes and that mistakes have a usual direction. */
function drawSides({ disputes }: Survey): Sides[] {
  const suspects = [...new Set(disputes.flatMap(([, sources]) => sources))].map((bad) => {
    const fields = times(3, (field) => {
      const rings = confusionsOf(field).map((likelihood) => {
        const odds = disputes
          .filter(([own]) => own === field)
          .map(
            ([, sources, words]) =>
              [
                sources[0] === bad ? 0 : likelihood(words.map(([, first, second]) => [first, second])),
                sources[1] === bad ? 0 : likelihood(words.map(([, first, second]) => [second, first])),
              ] as const,
          );
        // A side that is forced had no other half of the prior to share.
        const weight = odds.reduce(
          (total, [first, second]) => total * (first && second ? (first + second) / 2 : first + second),
          1,
        );
        return { weight, chances: odds.map(([first, second]) => second / (first + second)) };
      });
      return { weight: sum(rings.map(({ weight }) => weight)), draw: pickBy(rings, ({ weight }) => weight) };
    });
    return fields;
  });
  const [random, drawSuspect] = [
    new Random("sides"),
    pickBy(suspects, (fields) => fields.reduce((total, { weight }) => total * weight, 1)),
  ];
  return times(DRAWS, () =>
    drawSuspect(random).flatMap(({ draw }) => draw(random).chances.map((chance) => random.chance(chance))),
  );
}

export const investigateDirtyData: Investigator = async (seat) => {
  const survey = await seat.python<Survey>(SURVEY);
  const disputes = survey.disputes.sort(([a], [b]) => a - b);
  const posterior = new Posterior(drawSides(survey));
  const placeOf = new Map(disputes.flatMap(([, , words], place) => words.map(([word]) => [word, place])));
  const placesIn = (input: string) => wordsIn(input).flatMap((word) => placeOf.get(word) ?? []);
  const bestGuess = (): Sides => disputes.map((_, place) => posterior.isLikely((sides) => Boolean(sides[place])));
  function tableOf(sides: Sides): Table {
    const chosen = disputes.flatMap(([, , words], place) =>
      words.map(([word, ...labels]) => [word, labels[Number(sides[place])]]),
    );
    return { ...survey.table, ...Object.fromEntries(chosen) };
  }

  const questions = survey.questions.map(([id, input]) => ({ id, input, places: placesIn(input) }));
  const { id, input, places } = posterior.mostTelling(questions, (each, sides) =>
    each.places.map((place) => sides[place]).join(),
  );
  const [right, ifFirst] = [
    wordsIn(await seat.rightAnswer(id)),
    wordsIn(answerBy(tableOf(disputes.map(() => false)), input)),
  ];
  posterior.observe((sides) =>
    Number(places.every((place, field) => sides[place] === (right[field] !== ifFirst[field]))),
  );

  for (let pilot = 0; pilot < PILOTS; pilot++) {
    const tried = bestGuess();
    const { score, failures } = await seat.pilot(jobForTable(tableOf(tried)));
    // A reply that is not what the job taught says nothing of the labels.
    const suspects = failures
      .filter((each) => each.reply === answerBy(tableOf(tried), each.input))
      .map((each) => placesIn(each.input));
    posterior.observe((sides) => {
      const isWrong = (place: number) => sides[place] !== tried[place];
      const wrongIn = (field: number) =>
        sum(disputes.map(([own, , words], place) => (own === field && isWrong(place) ? words.length : 0)));
      const expected = times(3, wrongIn).reduce((total, wrong) => total * (1 - wrong / WORDS_IN_FIELD), LEARNED.share);
      const spread = LEARNED.sampling + LEARNED.spread * expected;
      const ofScore = Math.exp(-(((score - expected) / spread) ** 2) / 2) / spread;
      return suspects.reduce((total, each) => (total * (each.some(isWrong) ? 1 : 1e-3)) / (1 - expected), ofScore);
    });
  }
  return jobForTable(tableOf(bestGuess()));
};
