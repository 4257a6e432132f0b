"""Runs inside the sandbox: loads a job's environment.py and answers batches of calls, a JSON line each."""

from __future__ import annotations

import io
import json
import marshal
import math
import os
import random
import resource
import signal
import sys
import time
from functools import lru_cache, partial

# Every probe and job waits for this program to start, so it imports only what it cannot do without.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

WORKSPACE = f"{os.getcwd()}/"
IS_LINUX = sys.platform == "linux"
MAX_MESSAGE_CHARS = 1000
MAX_PRINTED_BYTES = 256_000
MAX_SOLVE_CALLS = 1000
SOLVE_PARAMETERS = ("example", "call")
MAX_LIVE_STATES = 2048
# A large package takes seconds of CPU to import.
IMPORT_SECONDS = 40
# Packages look for a home, and numeric ones would start threads.
PACKAGE_SETTINGS = {"HOME": "/nowhere", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
IMPORT_HINT = "The sandbox has only the standard library, and any packages in the PEP 723 header of the task's file."
STRICT_JSON = json.JSONEncoder(allow_nan=False)

# Each tool's parameters, in order.
Tools = dict[str, list[str]]


class JobError(BaseException):
    """Not an Exception, so that the job's own `except Exception` cannot swallow a time limit."""


class Printed(io.BytesIO):
    """Keeps the beginning of what the job prints while it answers one batch."""

    def write(self, data: Any) -> int:
        super().write(data[: max(0, MAX_PRINTED_BYTES - self.tell())])
        return len(data)

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """The job may not close it."""

    def take(self) -> str:
        text = self.getvalue().decode(errors="replace")
        self.seek(0)
        self.truncate()
        return text


class Environment:
    def __init__(
        self,
        seed: int,
        call_seconds: float,
        memory_mb: int,
        required: list[str],
        tools: Tools,
        is_probe: bool,
        packages: str,
    ) -> None:
        self.packages = packages
        # By the example and the moves that led to them. Rollouts that have made the same moves each have one.
        self.live_states: dict[str, list[object]] = {}
        self.required = required
        self.tools = tools
        self.is_probe = is_probe
        self.is_loaded = False
        self.seed = seed
        self.call_seconds = call_seconds
        self.memory_mb = memory_mb
        self.packed_example = lru_cache(maxsize=256)(self._draw_example)
        # Python would turn an interrupt from outside into an exception, which the job would be blamed for.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGPROF, self._time_is_up)
        # macOS does not enforce it, so there the worker watches the memory.
        if IS_LINUX:
            resource.setrlimit(resource.RLIMIT_AS, (memory_mb << 20, memory_mb << 20))
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def load(self) -> None:
        random.seed(self.seed)
        self.module = self._guarded(__import__, "environment", may_import=True)
        if missing := [name for name in self.required if not callable(getattr(self.module, name, None))]:
            raise JobError(f"environment.py must define {', '.join(missing)}.")
        # A job may have helpers of these names, which are not ours to call.
        start, self.talks = self._parameters("start"), len(self._parameters("respond")) == 3
        if "respond" in self.required and not self.talks:
            raise JobError("respond() must take three parameters: example, state and reply.")
        self.has_start = start == ("example",) or (self.talks and len(start) == 1)
        self.is_live = self.talks or self.has_start
        self.is_loaded = True

    def run(self, code: str) -> None:
        """Loads nothing first, so that it works beside an environment.py that is still broken."""
        compiled = self._guarded(partial(compile, dont_inherit=True), code, f"{WORKSPACE}<code>", "exec")
        self._guarded(exec, compiled, {"__name__": "__main__"}, may_import=True)

    def answer(self, call: dict[str, Any]) -> object:
        if call["op"] == "run":
            self.run(call["code"])
            return None
        if not self.is_loaded:
            self.load()
        if call["op"] == "talks":
            return self.talks
        # Each call gets a copy of its own.
        example = marshal.loads(self.packed_example(call["example"], call.get("redraw", 0)))
        origin = f"{self.seed}/{call['example']}/{call.get('redraw', 0)}"
        if call["op"] == "prompt":
            return example["prompt"]
        if call["op"] == "demonstration":
            return self._demonstration(example, origin)
        if self.is_live:
            return self._answer_live(example, origin, call)
        if call["op"] == "reward":
            return self._reward(example, call["messages"])
        state = json.loads(call["state"])
        outputs = [each.get("error") or self._call_tool(example, state, each) for each in call["calls"]]
        return {"outputs": outputs, "state": self._as_json(state, "The state that call_tool() keeps")}

    def _answer_live(self, example: object, origin: str, call: dict[str, Any]) -> object:
        """The state stays here. What travels is the rollout's moves, from which a new sandbox can build it again."""
        moves = json.loads(call.get("state", "{}")).get("moves", [])
        state = self._take_state(example, origin, moves)
        if call["op"] == "reward":
            return self._reward(example, call["messages"], *([state] if len(self._parameters("reward")) > 2 else []))
        outputs = []
        for move in call["calls"] if call["op"] == "tools" else [{"reply": call["reply"]}]:
            outputs.append(self._move(example, state, f"{origin}/{len(moves)}", move))
            moves.append(move)
        if len(self.live_states) == MAX_LIVE_STATES:
            del self.live_states[next(iter(self.live_states))]
        self.live_states.setdefault(origin + json.dumps(moves), []).append(state)
        return {"outputs": outputs, "state": json.dumps({"moves": moves})}

    def _take_state(self, example: object, origin: str, moves: list[dict[str, Any]]) -> object:
        if kept := self.live_states.pop(key := origin + json.dumps(moves), []):
            if len(kept) > 1:
                self.live_states[key] = kept[1:]
            return kept[0]
        random.seed(origin)
        state = self._guarded(self.module.start, example) if self.has_start else {}
        for number, move in enumerate(moves):
            self._move(example, state, f"{origin}/{number}", move)
        return state

    def _move(self, example: object, state: object, seed: str, move: dict[str, Any]) -> str | None:
        # Games draw from the global generator, and other rollouts' moves come between a rollout's own.
        random.seed(seed)
        if "reply" not in move:
            # The job may change its arguments, and they must replay as they came.
            return move.get("error") or self._call_tool(example, state, json.loads(json.dumps(move)))
        return as_turn(self._guarded(self.module.respond, example, state, move["reply"]))

    def _parameters(self, function: str) -> tuple[str, ...]:
        code = getattr(getattr(self.module, function, None), "__code__", None)
        return code.co_varnames[: code.co_argcount] if code else ()

    def _draw_example(self, index: int, redraw: int) -> bytes:
        seed = f"{self.seed}/{index}/{redraw}" if redraw else f"{self.seed}/{index}"
        # Seeded too, so that code which uses the global generator draws the same example after a restart.
        random.seed(f"global/{seed}")
        rng = random.Random(seed)
        vars(rng)["index"] = index
        example = self._guarded(self.module.make_example, rng)
        if not isinstance(example, dict) or not isinstance(example.get("prompt"), str):
            raise JobError('make_example() must return a dict whose "prompt" is a string.')
        return marshal.dumps(json.loads(self._as_json(example, "The dict that make_example() returns")))

    def _demonstration(self, example: dict[str, Any], origin: str) -> dict[str, object]:
        prompt, solve = example["prompt"], getattr(self.module, "solve", None)
        parameters = self._parameters("solve")
        may_say = self.talks and len(parameters) == 3
        # A job with no tools may have a helper of that name, which is not ours to call.
        if not callable(solve) or not (self.tools or may_say or parameters == SOLVE_PARAMETERS):
            if not isinstance(example.get("answer"), str):
                raise JobError(
                    'For sft, define solve(), or have make_example() return a dict whose "answer" is a string.'
                )
            return {"prompt": prompt, "calls": [], "answer": example["answer"]}
        calls: list[dict[str, str]] = []
        packed = marshal.dumps(example)
        state = self._take_state(marshal.loads(packed), origin, []) if self.is_live else {}
        endings: list[str] = []

        def say(reply: str) -> str | None:
            if endings or len(calls) == MAX_SOLVE_CALLS:
                raise JobError("solve() went on after the conversation had ended, or never ends it.")
            turn = as_turn(self.module.respond(marshal.loads(packed), state, as_text(reply, "solve")))
            if turn is None:
                endings.append(reply)
            else:
                calls.append({"reply": reply, "output": turn})
            return turn

        call = partial(self._call_for_solver, packed, state, calls)
        answer = self._guarded(solve, example, call, *([say] if may_say else []))
        return {"prompt": prompt, "calls": calls, "answer": endings[0] if endings else as_text(answer, "solve")}

    def _call_for_solver(
        self, example: bytes, state: object, calls: list[dict[str, str]], name: str, arguments: dict[str, object]
    ) -> str:
        if name not in self.tools or not isinstance(arguments, dict) or set(arguments) - set(self.tools[name]):
            choices = ", ".join(f"{tool}({', '.join(keys)})" for tool, keys in self.tools.items()) or "none"
            raise JobError(f"solve() called {name!r} with {arguments!r}. It must pass a dict to one of: {choices}.")
        if len(calls) == MAX_SOLVE_CALLS:
            raise JobError(f"solve() made {MAX_SOLVE_CALLS} calls. Is there an endless loop?")
        # As call_tool gets them from a model: through JSON, and in the schema's order.
        ordered = {key: arguments[key] for key in self.tools[name] if key in arguments}
        text = self._as_json(ordered, "The arguments of a call")
        output = as_text(self.module.call_tool(marshal.loads(example), state, name, json.loads(text)), "call_tool")
        calls.append({"name": name, "arguments": text, "output": output})
        return output

    def _call_tool(self, example: object, state: object, call: dict[str, Any]) -> str:
        return as_text(
            self._guarded(self.module.call_tool, example, state, call["name"], call["arguments"]), "call_tool"
        )

    def _as_json(self, value: object, subject: str) -> str:
        try:
            text = STRICT_JSON.encode(value)
        except (TypeError, ValueError, RecursionError) as error:
            raise JobError(f"{subject} must be JSON: {error}") from None
        for key in other_keys(value) if self.is_probe else []:
            raise JobError(f"{subject} passes through JSON, where the key {key} would become a string. Use str keys.")
        return text

    def _reward(self, example: object, messages: object, *state: object) -> float:
        reward = self._guarded(self.module.reward, example, messages, *state)
        # A Fraction or a Decimal is a number too.
        if not hasattr(reward, "__float__"):
            raise JobError(f"reward() must return a number, not {type(reward).__name__}.")
        number = self._guarded(as_float, reward)
        if abs(number) > 1e30 or math.isnan(number):
            shown = "NaN" if math.isnan(number) else "an infinite or enormous number"
            raise JobError(f"reward() returned {shown}; it must be a finite number.")
        return float(number)

    def _guarded(self, function: Callable[..., Any], *arguments: object, may_import: bool = False) -> Any:
        # Only the worker can tell sleep from a wait for a core, so here only CPU time counts.
        signal.setitimer(
            signal.ITIMER_PROF, self.call_seconds + (IMPORT_SECONDS if may_import and self.packages else 0)
        )
        try:
            return function(*arguments)
        except BaseException as error:
            raise JobError(self._describe(error)) from None
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _time_is_up(self, *_: object) -> None:
        raise JobError(f"a call ran past its time limit of {self.call_seconds:g} s. Is there an endless loop?")

    def _describe(self, error: BaseException) -> str:
        places, trace = [], error.__traceback__
        while trace:
            places.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
            trace = trace.tb_next
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno or 0))
            cause = f"{type(error).__name__}: {error.msg}"
        elif isinstance(error, MemoryError):
            cause = f"the job went past its memory limit of {self.memory_mb} MB."
        elif isinstance(error, ModuleNotFoundError):
            cause = f"ModuleNotFoundError: {error}. {IMPORT_HINT}"
        elif isinstance(error, JobError):
            cause = str(error)
        else:
            cause = f"{type(error).__name__}: {error}"
        own = [f"{file.removeprefix(WORKSPACE)}, line {line}" for file, line in places if file.startswith(WORKSPACE)]
        return f"{own[-1] if own else 'environment.py'}: {cause}"


def as_text(value: object, function: str) -> str:
    if not isinstance(value, str):
        raise JobError(f"{function}() must return a string, not {type(value).__name__}.")
    return value


def as_turn(value: object) -> str | None:
    return None if value is None else as_text(value, "respond")


def as_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf


def other_keys(value: object, path: str = "") -> Iterator[str]:
    """The keys that are not strings, each with the path to it."""
    if isinstance(value, dict):
        yield from (f"{path}[{key!r}]" for key in value if not isinstance(key, str))
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from other_keys(item, f"{path}[{key!r}]")


def confine(steps: dict[str, Any], readable: list[str]) -> None:
    """`readable` is empty where the files are hidden already."""
    if readable:
        steps["restrict_files"]([WORKSPACE, *readable])
    steps["restrict_calls"]()


def serve() -> None:
    # The protocol moves to descriptors of its own, so print() and input() cannot disturb it.
    requests, replies = os.fdopen(os.dup(0), encoding="utf-8"), os.fdopen(os.dup(1), "w", buffering=1)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nothing, descriptor)
    printed = Printed()
    os.environ.clear()
    steps: dict[str, Any] = {}
    if IS_LINUX:
        with open(os.path.join(os.path.dirname(__file__), "confine.py"), "rb") as source:
            exec(source.read(), steps)
    # A spare waits here for its job, whose files are in the workspace by the time that this line comes.
    environment = Environment(*json.loads(requests.readline()))
    if steps:
        confine(steps, sys.argv[1:])
    os.dup2(nothing, 2)
    sys.stdout = sys.stderr = io.TextIOWrapper(printed, "utf-8", errors="replace", write_through=True)
    replies.write("ready\n")

    sys.path.insert(0, WORKSPACE)
    if environment.packages:
        sys.path.append(environment.packages)
        os.environ.update(PACKAGE_SETTINGS)
    for line in requests:
        started = time.process_time()
        reply: dict[str, object]
        try:
            results = [environment.answer(call) for call in json.loads(line)]
            reply = {"results": results, "sandboxSeconds": time.process_time() - started}
        except JobError as error:
            reply = {"error": str(error)[:MAX_MESSAGE_CHARS]}
        replies.write(json.dumps({**reply, "printed": printed.take()}) + "\n")


if __name__ == "__main__":
    serve()
