"""Sends a call to the node's runtime, from which the worker fetches it."""

import json
import os
import urllib.request
from typing import Any

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(request: dict[str, Any]) -> Any:
    with DIRECT.open(os.environ["TRAINWRIGHT_RELAY"], json.dumps(request).encode()) as response:
        return json.load(response)
