"""Prints the config, the history and the summary of an offline W&B run, from the SDK's own record of it."""

import json
import sys
from pathlib import Path

from wandb.proto.wandb_internal_pb2 import Record

BLOCK_BYTES, HEADER_BYTES, WHOLE, LAST = 32768, 7, 1, 4


def records(data):
    """The file is a LevelDB log, after a header of its own."""
    at, pieces = HEADER_BYTES, b""
    while at < len(data):
        if BLOCK_BYTES - at % BLOCK_BYTES < HEADER_BYTES:
            at += BLOCK_BYTES - at % BLOCK_BYTES
        length, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
        pieces += data[at + HEADER_BYTES : at + HEADER_BYTES + length]
        at += HEADER_BYTES + length
        if kind in (WHOLE, LAST):
            yield Record.FromString(pieces)
            pieces = b""


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


[file] = Path(sys.argv[1]).glob("wandb/offline-run-*/*.wandb")
found = {"config": {}, "history": [], "summary": {}}
for record in records(file.read_bytes()):
    found["config"] |= values(record.run.config.update)
    found["summary"] |= values(record.summary.update)
    found["history"] += [values(record.history.item)] if record.history.item else []
print(json.dumps(found))
