"""Adds a run's new points to its copy in W&B, and prints that copy's URL as JSON. It runs in the SDK's own venv."""

import json
import os
import sys
from pathlib import Path
from typing import Any

# A setting that this process may not have is blank, and the SDK would take that for a value.
for name in [name for name, value in os.environ.items() if name.startswith("WANDB_") and not value]:
    del os.environ[name]

import wandb  # noqa: E402

# The SDK would describe this short process and its machine, which are not the run.
SETTINGS = wandb.Settings(
    silent=True,
    console="off",
    disable_git=True,
    save_code=False,
    x_disable_meta=True,
    x_disable_stats=True,
    x_save_requirements=False,
    init_timeout=20,
)


def send(run: dict[str, Any]) -> str | None:
    with wandb.init(
        id=run["runId"],
        resume="allow",
        name=run["name"],
        project=os.environ.get("WANDB_PROJECT", "trainwright"),
        group=run["studyId"],
        notes=run["result"]["text"] or None,
        config=run["settings"],
        allow_val_change=True,
        settings=SETTINGS,
    ) as copy:
        # W&B's own step may only rise, and a held-out reward comes after later steps.
        copy.define_metric("*", step_metric="step")
        for point in run["points"]:
            copy.log({"step": point["step"], **point["figures"]})
        result = {f"result/{name}": value for name, value in run["result"]["figures"].items()}
        copy.summary.update({"status": run["status"], **result})
        url: str | None = None if copy.offline else copy.url
    return url


if __name__ == "__main__":
    print(json.dumps(send(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))))
