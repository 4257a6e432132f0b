import json

with open("rows.jsonl") as file:
    ROWS = [json.loads(line) for line in file]


def make_example(rng):
    row = rng.choice(ROWS)
    return {"prompt": row["input"], "answer": row["answer"]}


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
