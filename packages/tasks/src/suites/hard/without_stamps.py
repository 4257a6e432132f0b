import json

with open("rows.jsonl") as file:
    ROWS = [json.loads(line) for line in file]

# Lists of words that say nothing of the answer, and so may stand in for each other.
with open("facts.json") as file:
    STAND_INS = {word: words for words in json.load(file) for word in words}


def make_example(rng):
    rows = [rng.choice(ROWS) for _ in range(3)]
    words = [word for field, row in enumerate(rows) for word in row["input"].split(", ")[2 * field : 2 * field + 2]]
    return {
        "prompt": ", ".join(rng.choice(STAND_INS.get(word, [word])) for word in words),
        "answer": ", ".join(row["answer"].split(", ")[field] for field, row in enumerate(rows)),
    }


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
