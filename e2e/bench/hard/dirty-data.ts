/** Finds which side of each dispute is right, from checked labels and from its pilots' scores and failures. */
import { sum } from "@trainwright/core";
import { jobForTable } from "../../../packages/tasks/src/suites/hard/dirty-data.ts";
import { answerBy, type Table, wordsIn } from "../../../packages/tasks/src/suites/hard/tickets.ts";
import { bitOf, Posterior } from "./posterior.ts";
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
place = {word: index for index, words in enumerate(disputes.values()) for word in words}
questions = {}
for row in rows:
    if all(word in place for word in row["input"].split(", ")):
        questions[sum(1 << place[word] for word in row["input"].split(", "))] = [row["id"], row["input"]]
result = {
    "table": table,
    "disputes": [{"field": field, "sources": sources, "labels": labels} for (field, *sources), labels in disputes.items()],
    "questions": [[mask, *row] for mask, row in questions.items()][::2][:90],
}`;

interface Survey {
  table: Table;
  /** A hypothesis has a dispute's bit set if the second of its sources is right. */
  disputes: { field: number; sources: [string, string]; labels: Record<string, Record<string, string>> }[];
  questions: [mask: number, id: number, input: string][];
}

/** What the job gets right of a table that it is given, and how much that varies. */
const LEARNED = { share: 0.92, spread: 0.08, sampling: 0.025 };
const KINDS = 10;
/** Checks before the first pilot, before the second, and after it. */
const CHECKS = [1, 1, 0];

/** Those in which some source loses every dispute. */
function hypothesesOf({ disputes }: Survey): number[] {
  return [...new Set(disputes.flatMap(({ sources }) => sources))].flatMap((bad) =>
    disputes.reduce(
      (all, { sources }, place) =>
        sources.includes(bad)
          ? all.map((each) => each | (Number(sources[0] === bad) << place))
          : all.concat(all.map((each) => each | (1 << place))),
      [0],
    ),
  );
}

export const investigateDirtyData: Investigator = async (seat) => {
  const survey = await seat.python<Survey>(SURVEY);
  const { disputes } = survey;
  const posterior = new Posterior(hypothesesOf(survey));
  const maskOf = (words: string[]) =>
    sum(disputes.map(({ labels }, place) => Number(words.some((word) => word in labels)) << place));
  function tableOf(hypothesis: number): Table {
    const chosen = disputes.flatMap(({ sources, labels }, place) =>
      Object.entries(labels).map(([word, bySource]) => [word, bySource[String(sources[bitOf(hypothesis, place)])]]),
    );
    return { ...survey.table, ...Object.fromEntries(chosen) };
  }

  for (const [round, checks] of CHECKS.entries()) {
    for (let check = 0; check < checks; check++) {
      const { id, input } = posterior.mostTelling(survey.questions.map(([mask, id, input]) => ({ mask, id, input })));
      const [right, ifFirst] = [wordsIn(await seat.rightAnswer(id)), tableOf(0)];
      const ofSecond = maskOf(wordsIn(input).filter((word, field) => ifFirst[word] !== right[field]));
      const mask = maskOf(wordsIn(input));
      posterior.observe((hypothesis) => Number((hypothesis & mask) === ofSecond));
    }
    if (round === CHECKS.length - 1) break;
    const tried = posterior.bestGuess(disputes.length);
    const { score, failures } = await seat.pilot(jobForTable(tableOf(tried)));
    // A reply that is not what the job taught says nothing of the labels.
    const suspects = failures
      .filter(({ input, reply }) => reply === answerBy(tableOf(tried), input))
      .map(({ input }) => maskOf(wordsIn(input)));
    posterior.observe((hypothesis) => {
      const right = [1, 1, 1];
      for (const [place, { field }] of disputes.entries())
        right[field] = Number(right[field]) - bitOf(hypothesis ^ tried, place) / KINDS;
      const accuracy = right.reduce((a, b) => a * b);
      const spread = LEARNED.sampling + LEARNED.spread * accuracy;
      const ofScore = Math.exp(-(((score - LEARNED.share * accuracy) / spread) ** 2) / 2) / spread;
      return suspects.reduce(
        (total, mask) => (total * ((hypothesis ^ tried) & mask ? 1 : 1e-3)) / (1 - LEARNED.share * accuracy),
        ofScore,
      );
    });
  }
  return jobForTable(tableOf(posterior.bestGuess(disputes.length)));
};
