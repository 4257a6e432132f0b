import json

# For each field, every word's label.
with open("facts.json") as file:
    TABLES = json.load(file)


def make_example(rng):
    words, labels = zip(*(rng.choice(list(table.items())) for table in TABLES), strict=True)
    return {"prompt": ", ".join(words), "answer": ", ".join(labels)}


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
