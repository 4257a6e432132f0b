import json
from collections import Counter
from itertools import accumulate

with open("rows.jsonl") as file:
    PAIRS = sorted({(row["input"], row["answer"]) for row in map(json.loads, file)})
# The weight of each word that is worth learning.
with open("facts.json") as file:
    WANTED = json.load(file)

ROWS = [list(zip(prompt.split(", "), answer.split(", "), strict=True)) for prompt, answer in PAIRS]
VOTES = Counter(pair for row in ROWS for pair in row)
LABEL = {word: label for (word, label), _ in reversed(VOTES.most_common())}
KEPT = [row for row in ROWS if all(word in WANTED and LABEL[word] == label for word, label in row)]


def balanced_weights():
    weights = [1.0] * len(KEPT)
    for field in [0, 1, 2] * 4:
        totals = Counter()
        for row, weight in zip(KEPT, weights, strict=True):
            totals[row[field][0]] += weight
        weights = [w * WANTED[row[field][0]] / totals[row[field][0]] for row, w in zip(KEPT, weights, strict=True)]
    return weights


CUMULATIVE = list(accumulate(balanced_weights()))


def make_example(rng):
    words, labels = zip(*rng.choices(KEPT, cum_weights=CUMULATIVE)[0], strict=True)
    return {"prompt": ", ".join(words), "answer": ", ".join(labels)}


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
