import json
import random
from collections import Counter
from functools import partial

with open("rows.jsonl") as file:
    PAIRS = sorted({(row["input"], row["answer"]) for row in map(json.loads, file)})
# The words that are worth learning, each with its label.
with open("facts.json") as file:
    WANTED = json.load(file)

EXAMPLES = 450
ROWS = [tuple(zip(prompt.split(", "), answer.split(", "), strict=True)) for prompt, answer in PAIRS]
KEPT = [row for row in ROWS if all(WANTED.get(word) == label for word, label in row)]


def cost_of(row, uses, recent):
    return 4 * uses[row] + sum(uses[pair] + 3 * recent[pair] for pair in row)


def evenly():
    """Words come evenly and well apart. Rows repeat as little as they can, or the model would learn them whole."""
    order, uses = [], Counter()
    for _ in range(EXAMPLES):
        recent = Counter(pair for row in order[-5:] for pair in row)
        row = min(random.sample(KEPT, min(200, len(KEPT))), key=partial(cost_of, uses=uses, recent=recent))
        uses.update([row, *row])
        order.append(row)
    return order


ORDER = evenly()


def make_example(rng):
    words, labels = zip(*ORDER[rng.index % EXAMPLES], strict=True)
    return {"prompt": ", ".join(words), "answer": ", ".join(labels)}


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
