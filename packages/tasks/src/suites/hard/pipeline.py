import json
import random
import tomllib

with open("pipeline.toml", "rb") as file:
    SETTINGS = tomllib.load(file)
with open("rows.jsonl") as file:
    EXPORT = [json.loads(line) for line in file]


def load(settings):
    by_ticket = {}
    for row in EXPORT:
        if row["ticket"] not in by_ticket or settings["revision"] == "last":
            by_ticket[row["ticket"]] = row
    kept = [
        row
        for row in by_ticket.values()
        if all(row[key] == settings[key] for key in ("vendor", "guideline", "shift"))
        and row["confidence"] >= settings["min_confidence"]
        and not (row["flagged"] and settings["drop_flagged"])
    ][: settings["max_rows"]]
    if settings["shuffle"]:
        random.shuffle(kept)
    return kept


def example_of(row, settings):
    column = ("corrected_" if settings["use_corrected"] else "") + f"{settings['answer_column']}_{settings['reading']}"
    return {"prompt": row["input"] + (row["note"] if settings["with_notes"] else ""), "answer": row[column]}


ROWS = load(SETTINGS)
URGENT = [row for row in ROWS if row["urgent"]] or ROWS


def make_example(rng):
    rows = URGENT if rng.index >= SETTINGS["only_urgent_from"] else ROWS
    return example_of(rows[rng.index % len(rows)], SETTINGS)


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
