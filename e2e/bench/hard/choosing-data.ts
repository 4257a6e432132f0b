/** Finds the team's words, from its sample, its pilots' failures, and the stretches of the log that are full of them. */
import { jobForWords } from "../../../packages/tasks/src/suites/hard/choosing-data.ts";
import { wordsIn } from "../../../packages/tasks/src/suites/hard/tickets.ts";
import type { Investigator } from "./seat.ts";

/** Weighs each stretch of the log by how much it looks like the team, and learns the team's words from those that do. */
const likeliestWords = (known: string[]) => `
import math
from collections import Counter
from itertools import accumulate
rows = [text.split(", ") for text, _ in dict.fromkeys((row["input"], row["answer"]) for row in map(json.loads, open("rows.jsonl")))]
known = set(${JSON.stringify(known)}) | {word for line in open("sample.jsonl") for word in json.loads(line)["input"].split(", ")}
fields = [Counter(row[field] for row in rows) for field in range(3)]
width, seen = 8, Counter()
for _ in range(12):
    gain = {}
    for counts in fields:
        weights = {word: 1 if word in known else min(1, 0.12 + 20 * seen[word] / (1 + sum(seen[w] for w in counts))) ** 1.5 for word in counts}
        gain |= {word: math.log(weights[word] / sum(weights.values()) * len(rows) / counts[word]) for word in counts}
    totals = [0, *accumulate(sum(map(gain.get, row)) for row in rows)]
    starts = []
    for start in sorted(range(len(rows) - width), key=lambda start: totals[start] - totals[start + width]):
        if len(starts) < 8 and all(abs(start - other) >= width for other in starts):
            starts.append(start)
    seen = Counter(word for start in starts for row in rows[start : start + width] for word in row)
result = [word for counts in fields for word in counts if word in known or seen[word] >= 3]`;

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
