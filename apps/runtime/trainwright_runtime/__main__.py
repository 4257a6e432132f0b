"""RUNTIME_TOKEN=... python -m trainwright_runtime --port PORT --cache FOLDER"""

import argparse
import gc
import os
from pathlib import Path

import uvicorn
from transformers.utils import logging as transformers_logging

from .blobs import BlobCache
from .models import ModelLibrary, usable_device
from .server import create_app
from .weights import WeightStore


def main() -> None:
    parser = argparse.ArgumentParser(prog="trainwright_runtime")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="folder for cached weights")
    parser.add_argument("--device", required=True, help="cpu, mps, cuda or cuda:N")
    arguments = parser.parse_args()
    token = os.environ.get("RUNTIME_TOKEN")
    if not token:
        parser.error("Set RUNTIME_TOKEN to the secret that callers must send.")
    try:
        device = usable_device(arguments.device)
    except ValueError as error:
        parser.error(f"{error} Set TRAINWRIGHT_DEVICE=cpu to train on the CPU.")

    transformers_logging.disable_progress_bar()
    # The imports leave a million long-lived objects that every full collection would walk again.
    gc.freeze()
    weights = WeightStore(ModelLibrary(device), BlobCache(arguments.cache))
    uvicorn.run(
        create_app(weights, token),
        host=arguments.host,
        port=arguments.port,
        log_level="warning",
        timeout_keep_alive=120,
        timeout_graceful_shutdown=1,
    )


if __name__ == "__main__":
    main()
