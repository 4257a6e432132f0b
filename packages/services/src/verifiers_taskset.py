"""Lists a taskset's items, or plays some against an endpoint. It runs in the taskset's own venv.

verifiers' command reaches Prime Intellect for its model, its runtime and its results. This names the first two, and
uses the environment directly, which uploads nothing.
"""

import asyncio
import json
import os
import re
import signal
import sys
from itertools import islice
from pathlib import Path
from typing import Any

from verifiers.v1.clients import ModelContext
from verifiers.v1.configs.agent import agent_config_fields
from verifiers.v1.configs.client import EvalClientConfig
from verifiers.v1.types import SamplingConfig
from verifiers.v1.utils import loaders

MOST_LISTED = 2000
AT_ONCE = 4
KEY_NAME = "TRAINWRIGHT_MODEL_API_KEY"
PRIME_HOSTS = re.compile(r"primeintellect\.ai|pinference\.(ai|io)")


def refuse_prime(event: str, arguments: tuple[Any, ...]) -> None:
    """A taskset's code may make a client of its own, as for a judge, and that has Prime Intellect as its default."""
    if event == "socket.getaddrinfo" and PRIME_HOSTS.search(str(arguments[0])):
        raise PermissionError("The taskset tried to reach Prime Intellect, which is not allowed.")


def runtimes_in(config: object) -> set[str]:
    values = list(config.values()) if isinstance(config, dict) else config if isinstance(config, list) else []
    own = config.get("runtime") if isinstance(config, dict) else None
    return {own["type"]} if isinstance(own, dict) and "type" in own else set().union(*map(runtimes_in, values))


def load(name: str, options: dict[str, Any], max_turns: int | None) -> Any:
    taskset = {"taskset": {**options, "id": name}}
    default = loaders.resolve_env_config(taskset)
    seats = default.agent_harnesses()
    if len(seats) != 1:
        sys.exit(f"It has {len(seats)} agents, and a task scores one model.")
    [(seat, harness)] = seats.items()
    # The default harness gives the model a shell, which here would be this machine's.
    chosen = "null" if loaders.harness_class(harness.id).EXECUTES_CODE else harness.id
    agent = {"harness": {"id": chosen}, "runtime": {"type": "subprocess"}, "max_turns": max_turns}
    config = loaders.resolve_env_config({**taskset, seat: agent})
    dumped = config.model_dump(mode="json")
    if agent_config_fields(config)[seat].client or PRIME_HOSTS.search(json.dumps(dumped["taskset"])):
        sys.exit("It calls another model, such as a judge, at Prime Intellect.")
    environment = loaders.load_environment(config)
    if runtimes_in(dumped["taskset"]) - {"subprocess"} or environment.taskset.task_type().NEEDS_CONTAINER:
        sys.exit("It needs a container or a hosted runtime.")
    return environment


def list_items(environment: Any) -> object:
    tasks = list(islice(environment.taskset, MOST_LISTED))
    if any(task.data.image for task in tasks):
        sys.exit("It needs a container or a hosted runtime.")
    if any(not isinstance(task.data.prompt, str | None) for task in tasks):
        sys.exit("Its prompts are not plain text.")
    answers = [getattr(task.data, "answer", None) for task in tasks]
    return {
        "description": (sys.modules[type(environment.taskset).__module__].__doc__ or "").strip(),
        "items": [
            {"prompt": task.data.prompt or "", "answer": str(answer) if isinstance(answer, str | int | float) else ""}
            for task, answer in zip(tasks, answers, strict=True)
        ],
    }


async def play(environment: Any, request: dict[str, Any]) -> object:
    tasks = list(islice(environment.taskset, max(item["index"] for item in request["items"]) + 1))
    os.environ[KEY_NAME] = request["key"]
    client, places = EvalClientConfig(base_url=request["url"], api_key_var=KEY_NAME), asyncio.Semaphore(AT_ONCE)

    async def play_item(place: int, item: dict[str, Any]) -> object:
        task = tasks[item.pop("index")].with_data(**item)
        context = ModelContext(client=client, model=str(place), sampling=SamplingConfig())
        episode = await environment.run_slot(environment.slots(task)[0], context, places)
        print("played", flush=True)
        errors = [*episode.errors, *(error for trace in episode.traces for error in trace.errors)]
        if not episode.ok:
            return {"reward": None, "error": errors[0].message[-1000:] if errors else "The rollout failed."}
        return {"reward": episode.traces[-1].reward, "error": None}

    async with environment.serving():
        return await asyncio.gather(*(play_item(place, item) for place, item in enumerate(request["items"])))


if __name__ == "__main__":
    sys.addaudithook(refuse_prime)
    # As an interrupt, it lets verifiers end the processes that it has started.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    asked = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    loaded = load(asked["id"], asked["options"], asked.get("maxTurns"))
    result = asyncio.run(play(loaded, asked)) if "items" in asked else list_items(loaded)
    Path(sys.argv[2]).write_text(json.dumps(result), encoding="utf-8")
