import json
import random

with open("facts.json") as file:
    FACTS = json.load(file)

# For each field, what may stand in it: its label, and for each of its places the words to choose from.
FIELDS = FACTS["fields"]
# These first examples have only a few words, among which the model finds out far sooner where to look.
WARM_UP = FACTS["warmUp"]
EXAMPLES = 1200


def in_turns(entries):
    few = list({label: [label, *places] for label, *places in entries}.values())[:3]
    order = [entry for _ in range(WARM_UP // len(few)) for entry in random.sample(few, len(few))]
    while len(order) < EXAMPLES:
        order += random.sample(entries, len(entries))
    return order


ORDERS = [in_turns(entries) for entries in FIELDS]


def make_example(rng):
    entries = [order[rng.index % EXAMPLES] for order in ORDERS]
    return {
        "prompt": ", ".join(rng.choice(words) for _, *places in entries for words in places),
        "answer": ", ".join(label for label, *_ in entries),
    }


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
