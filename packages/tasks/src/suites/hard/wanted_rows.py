import json
import random
from collections import Counter

with open("rows.jsonl") as file:
    PAIRS = sorted({(row["input"], row["answer"]) for row in map(json.loads, file)})
# The words that are worth learning, each with its label.
with open("facts.json") as file:
    WANTED = json.load(file)

EXAMPLES = 450
ROWS = [list(zip(prompt.split(", "), answer.split(", "), strict=True)) for prompt, answer in PAIRS]
KEPT = [row for row in ROWS if all(WANTED.get(word) == label for word, label in row)]


def evenly():
    """Each next row is one whose words have been seen least."""
    seen = Counter()
    for _ in range(EXAMPLES):
        row = min(random.choices(KEPT, k=200), key=lambda row: sum(seen[pair] for pair in row))
        seen.update(row)
        yield row


ORDER = list(evenly())


def make_example(rng):
    words, labels = zip(*ORDER[rng.index % EXAMPLES], strict=True)
    return {"prompt": ", ".join(words), "answer": ", ".join(labels)}


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
