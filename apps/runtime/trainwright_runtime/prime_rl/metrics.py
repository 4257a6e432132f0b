"""Reads prime-rl's metrics.jsonl as it grows. Its trainer and its orchestrator each write several rows a step."""

import json
from collections import defaultdict
from pathlib import Path

from ..schemas import Json

ROLLOUTS = "train/agg/all/agent"
# The orchestrator's one row, and the last of the trainer's that we read.
LAST_KEYS = (f"{ROLLOUTS}/reward/mean", "entropy/all/mean")


class Metrics:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.has_diverged = False
        self._read_bytes = 0
        self._rows: defaultdict[int, Json] = defaultdict(dict)

    def new_steps(self, is_over: bool = False) -> list[tuple[int, Json]]:
        """The steps that are whole. Once the run is over, any that the trainer took."""
        if self.file.exists():
            with self.file.open("rb") as opened:
                opened.seek(self._read_bytes)
                lines = [line for line in opened if line.endswith(b"\n")]
            self._read_bytes += sum(map(len, lines))
            for row in map(json.loads, lines):
                self._rows[row["step"]].update(row)
        needed = ("optim/lr",) if is_over else (*LAST_KEYS, "optim/lr")
        whole = sorted(step for step, row in self._rows.items() if all(key in row for key in needed))
        return [(step, self._ours(self._rows.pop(step))) for step in whole]

    def _ours(self, row: Json) -> Json:
        # prime-rl leaves out what is not finite.
        self.has_diverged |= "optim/grad_norm" not in row
        return {
            "tokens": row.get("progress/output_tokens", 0),
            "loss": row.get("loss/mean"),
            "kl": row.get("mismatch_kl/all/mean"),
            "entropy": row.get("entropy/all/mean"),
            "gradNorm": row.get("optim/grad_norm"),
            "learningRate": row["optim/lr"],
            "reward": row.get(f"{ROLLOUTS}/reward/mean"),
            "truncatedShare": row.get(f"{ROLLOUTS}/is_truncated/mean", 0),
            "tiedShare": None,
        }
