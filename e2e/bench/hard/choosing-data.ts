/** Finds the team's words, from its sample, its pilots' failures, and which words meet too often in the pool. */
import { jobForWords } from "../../../packages/tasks/src/suites/hard/choosing-data.ts";
import { wordsIn } from "../../../packages/tasks/src/suites/hard/tickets.ts";
import type { Investigator } from "./seat.ts";

/** Samples the team's words one field at a time, and returns for each field the twelve that were taken most. */
const likeliestWords = (known: string[]) => `
import math, random
from collections import Counter
rows = [text.split(", ") for text, _ in {(row["input"], row["answer"]) for row in map(json.loads, open("rows.jsonl"))}]
known = set(${JSON.stringify(known)}) | {word for line in open("sample.jsonl") for word in json.loads(line)["input"].split(", ")}
counts = [Counter(row[field] for row in rows) for field in range(3)]
share = 0.04
gains = [math.log1p(share / 12**3 / math.prod(counts[f][word] / len(rows) for f, word in enumerate(row))) for row in rows]
taken = Counter()
for chain in range(4):
    team = [{word for word in words if word in known} for words in counts]
    for sweep in range(60):
        for field in range(3):
            a, b = (other for other in range(3) if other != field)
            scores = {word: 1e3 * (word in known) - math.log(random.expovariate(1)) for word in counts[field]}
            for row, gain in zip(rows, gains):
                if row[a] in team[a] and row[b] in team[b]:
                    scores[row[field]] += gain
            team[field] = set(sorted(scores, key=scores.get)[-12:])
            taken.update(team[field] if sweep >= 10 else [])
result = [word for words in counts for word in sorted(words, key=taken.__getitem__)[-12:]]`;

const PILOTS = 2;

export const investigateChoosingData: Investigator = async (seat) => {
  const known: string[] = [];
  const bestJob = async () => jobForWords(await seat.python<string[]>(likeliestWords(known)));
  for (let pilot = 0; pilot < PILOTS; pilot++) {
    const { failures } = await seat.pilot(await bestJob());
    known.push(...failures.flatMap(({ input }) => wordsIn(input)));
  }
  return bestJob();
};
