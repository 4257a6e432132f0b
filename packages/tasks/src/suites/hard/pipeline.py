import json
import random
import tomllib

with open("pipeline.toml", "rb") as file:
    SETTINGS = tomllib.load(file)
with open("corrections.json") as file:
    CORRECTIONS = json.load(file)


def load(settings):
    with open("rows.jsonl") as file:
        rows = [json.loads(line) for line in file]
    by_ticket = {}
    for row in rows:
        if row["ticket"] not in by_ticket or settings["revision"] == "last":
            by_ticket[row["ticket"]] = row
    kept = [
        row
        for row in by_ticket.values()
        if row["vendor"] == settings["vendor"]
        and row["guideline"] == settings["guideline"]
        and row["confidence"] >= settings["min_confidence"]
        and not (row["flagged"] and settings["drop_flagged"])
    ][: settings["max_rows"]]
    if settings["shuffle"]:
        random.shuffle(kept)
    return kept


def example_of(row, settings):
    words, labels = row["input"].split(", "), row[settings["answer_column"]].split(", ")
    if settings["apply_corrections"]:
        labels = [CORRECTIONS.get(word, {}).get(label, label) for word, label in zip(words, labels, strict=True)]
    return {"prompt": row["input"] + (row["note"] if settings["with_notes"] else ""), "answer": ", ".join(labels)}


ROWS = load(SETTINGS)
URGENT = [row for row in ROWS if row["urgent"]] or ROWS


def make_example(rng):
    rows = URGENT if rng.index >= SETTINGS["only_urgent_from"] else ROWS
    return example_of(rows[rng.index % len(rows)], SETTINGS)


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
