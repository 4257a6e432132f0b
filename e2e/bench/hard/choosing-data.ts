/** Finds the team's words, from its sample, its pilots' failures and its stretches of the log, and their labels from the rows' other mistakes. */
import { jobForWords } from "../../../packages/tasks/src/suites/hard/choosing-data.ts";
import { type Table, wordsIn } from "../../../packages/tasks/src/suites/hard/tickets.ts";
import type { Investigator } from "./seat.ts";

/** Of a word's two common labels, the wrong one is that whose rows more often have a stray label on another word. */
const LIKELIEST_LABELS = `
pairs = [list(zip(text.split(", "), answer.split(", "))) for text, answer in distinct]
votes = Counter(pair for row in pairs for pair in row)
seen = Counter(word for row in pairs for word, _ in row)
common = {pair for pair, count in votes.items() if count > seen[pair[0]] / 4}
strays = Counter(pair for row in pairs for pair in row if pair in common and not common.issuperset(row))
label = {word: each for word, each in sorted(common, key=lambda pair: -strays[pair] / votes[pair])}`;

/** Weighs each stretch of the log by how much it looks like the team, and learns the team's words from those that do. */
const likeliestWords = (known: string[]) => `
import math
from collections import Counter
from itertools import accumulate
log = [(row["input"], row["answer"]) for row in map(json.loads, open("rows.jsonl"))]
copies = Counter(log)
distinct = [row for row in log if copies[row] < 20]
rows = [text.split(", ") for text, _ in distinct]
${LIKELIEST_LABELS}
known = set(${JSON.stringify(known)}) | {word for line in open("sample.jsonl") for word in json.loads(line)["input"].split(", ")}
fields = [Counter(row[field] for row in rows) for field in range(3)]
size, width, bursts = 10, 7, 7
chance = {word: 1 if word in known else (size - len(known & set(counts))) / len(set(counts) - known) for counts in fields for word in counts}
for _ in range(25):
    gain = {word: math.log((chance[word] + 1e-4) / size * len(rows) / counts[word]) for counts in fields for word in counts}
    totals = [0, *accumulate(sum(map(gain.get, row)) for row in rows)]
    odds = {start: math.exp(totals[start + width] - totals[start]) * bursts / len(rows) for start in range(len(rows) - width)}
    evidence, starts = Counter(), []
    for start in sorted(odds, key=odds.get, reverse=True)[:300]:
        if all(abs(start - other) >= width for other in starts):
            starts.append(start)
            # A word must not vouch for itself, so the stretch is weighed as if that word were surely in or out.
            for word, count in Counter(word for row in rows[start : start + width] for word in row).items():
                evidence[word] += math.log1p(odds[start] / (chance[word] + 1e-4) ** count)
    for counts in fields:
        unknown = [word for word in counts if word not in known]
        low, high = -100, 100
        for _ in range(30):
            bar = (low + high) / 2
            guess = {word: 1 / (1 + math.exp(min(50, bar - evidence[word]))) for word in unknown}
            low, high = (bar, high) if sum(guess.values()) > size - len(counts) + len(unknown) else (low, bar)
        chance |= {word: (chance[word] + guess[word]) / 2 for word in unknown}
result = {word: label[word] for counts in fields for word in sorted(counts, key=chance.get)[-size:]}`;

const PILOTS = 2;

export const investigateChoosingData: Investigator = async (seat) => {
  const known: string[] = [];
  const bestJob = async () => jobForWords(await seat.python<Table>(likeliestWords(known)));
  for (let pilot = 0; pilot < PILOTS; pilot++) {
    const { failures } = await seat.pilot(await bestJob());
    known.push(...failures.flatMap(({ input }) => wordsIn(input)));
  }
  return bestJob();
};
