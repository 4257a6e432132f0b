"""Prints items of a reasoning-gym dataset as JSON. It runs in the package's own venv."""

import difflib
import json
import sys
from contextlib import redirect_stdout
from dataclasses import fields
from typing import Any

from reasoning_gym.factory import DATASETS, create_dataset


def draw(generator: str, options: dict[str, Any], batches: list[dict[str, int]]) -> dict[str, object]:
    if generator not in DATASETS:
        nearest = difflib.get_close_matches(generator, DATASETS) or sorted(DATASETS)
        return {"error": f'reasoning-gym has no dataset "{generator}". It has {", ".join(nearest)}.'}
    dataset_class, config_class = DATASETS[generator]
    known = {
        field.name: field.default
        for field in fields(config_class)
        if field.name not in ("seed", "size") and isinstance(field.default, int | float)
    }
    if unknown := sorted(set(options) - set(known)):
        choices = ", ".join(f"{name}={json.dumps(default)}" for name, default in known.items()) or "none"
        return {"error": f"{generator} has no option {unknown[0]}. With their defaults, its options are: {choices}."}
    try:
        drawn = [list(create_dataset(generator, **options, **batch)) for batch in batches]
    except Exception as error:
        return {"error": f"{generator} failed with these options: {error or type(error).__name__}"}
    return {
        "summary": " ".join((dataset_class.__doc__ or "").split()),
        "batches": [[item_of(entry["question"], entry["answer"]) for entry in batch] for batch in drawn],
    }


def item_of(question: str, answer: object) -> dict[str, str | None]:
    return {"input": question, "answer": None if answer is None else str(answer)}


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        result = draw(**json.loads(sys.argv[1]))
    print(json.dumps(result))
