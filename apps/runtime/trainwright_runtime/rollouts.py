"""Plays one step's conversations between the model and a job's environment."""

import random
from dataclasses import dataclass
from typing import Any, Protocol

from .errors import JobCrashError
from .sampler import Row, Sampler
from .schemas import JobSpec, Json
from .weights import Trained


class Environment(Protocol):
    """The job's code, which runs in the worker's sandbox and never here."""

    def call(self, calls: list[Json]) -> list[Any]: ...

    def check(self) -> None:
        """Raises when the job must stop."""


@dataclass(eq=False)
class Rollout:
    example: int
    row: Row
    messages: list[Json]
    state: str = "{}"
    truncated: bool = False
    reward: float = 0.0


def opening_messages(spec: JobSpec, prompt: str) -> list[Json]:
    return [{"role": "system", "content": spec.system_prompt}, {"role": "user", "content": prompt}]


def play_groups(
    trained: Trained, spec: JobSpec, step: int, environment: Environment, at_once: int
) -> list[list[Rollout]]:
    first = step * spec.train.groups_per_step
    examples = range(first, first + spec.train.groups_per_step)
    prompts = environment.call([{"op": "prompt", "example": example} for example in examples])
    groups = [_start_group(trained, spec, *pair) for pair in zip(examples, prompts, strict=True)]
    rollouts = [rollout for group in groups for rollout in group]
    for start in range(0, len(rollouts), at_once):
        _play(trained, spec, rollouts[start : start + at_once], environment)

    rewards = environment.call([{"op": "reward", "example": r.example, "messages": r.messages} for r in rollouts])
    for rollout, reward in zip(rollouts, rewards, strict=True):
        rollout.reward = reward
    return groups


def _play(trained: Trained, spec: JobSpec, playing: list[Rollout], environment: Environment) -> None:
    chat = trained.base.chat
    sampler = Sampler(trained.model, chat.stop_ids, environment.check)
    for turn in range(spec.train.max_turns):
        for rollout, reply in zip(playing, sampler.turn([r.row for r in playing]), strict=True):
            rollout.messages.append(chat.reply(reply, turn, spec.tools, spec.thinking))
            rollout.truncated = reply[-1] not in chat.stop_ids
        playing = [r for r in playing if "tool_calls" in r.messages[-1] and not r.truncated]
        if playing and turn + 1 < spec.train.max_turns:
            playing = _answer_tool_calls(trained, spec, playing, environment)
        if not playing:
            break
    for rollout in playing:
        rollout.truncated = True


def _start_group(trained: Trained, spec: JobSpec, example: int, prompt: str) -> list[Rollout]:
    messages = opening_messages(spec, prompt)
    prompt_ids = trained.base.chat.prompt_ids(messages, spec.tools, spec.thinking)
    context_tokens = min(spec.max_context_tokens, trained.base.context_tokens)
    if len(prompt_ids) >= context_tokens:
        raise JobCrashError(
            f"The prompt of example {example} is {len(prompt_ids)} tokens; the limit is {context_tokens}."
        )
    group = []
    for member in range(spec.train.group_size):
        rng = random.Random(f"{spec.seed}/{example}/{member}")
        row = Row(rng, spec.prime_rl.temperature, spec.train.max_tokens, context_tokens)
        row.give(prompt_ids)
        group.append(Rollout(example, row, list(messages)))
    return group


def _answer_tool_calls(
    trained: Trained, spec: JobSpec, rollouts: list[Rollout], environment: Environment
) -> list[Rollout]:
    """Returns the rollouts that still have room to go on."""
    requests = [rollout.messages[-1]["tool_calls"] for rollout in rollouts]
    results = environment.call(
        [
            {"op": "tools", "example": r.example, "state": r.state, "calls": [call["function"] for call in calls]}
            for r, calls in zip(rollouts, requests, strict=True)
        ]
    )
    for rollout, calls, result in zip(rollouts, requests, results, strict=True):
        replies = [
            {"role": "tool", "tool_call_id": call["id"], "content": output}
            for call, output in zip(calls, result["outputs"], strict=True)
        ]
        rollout.state = result["state"]
        rollout.messages += replies
        ids = trained.base.chat.continuation_ids(rollout.row.token_ids[-1], replies, spec.thinking)
        rollout.truncated = len(ids) >= rollout.row.room
        if not rollout.truncated:
            rollout.row.give(ids)
    return [rollout for rollout in rollouts if not rollout.truncated]
