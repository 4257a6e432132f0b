import json
import random
import tomllib

with open("pipeline.toml", "rb") as file:
    SETTINGS = tomllib.load(file)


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
    column = ("corrected_" if settings["use_corrected"] else "") + settings["answer_column"]
    return {"prompt": row["input"] + (row["note"] if settings["with_notes"] else ""), "answer": row[column]}


ROWS = load(SETTINGS)
URGENT = [row for row in ROWS if row["urgent"]] or ROWS


def make_example(rng):
    rows = URGENT if rng.index >= SETTINGS["only_urgent_from"] else ROWS
    return example_of(rows[rng.index % len(rows)], SETTINGS)


def reward(example, messages):
    return float(messages[-1]["content"] == example["answer"])
