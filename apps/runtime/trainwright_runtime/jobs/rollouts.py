"""Plays one step's conversations between the model and a job's environment."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from ..errors import JobCrashError
from ..models.chat import ChatFormat
from ..models.weights import Trained
from ..sampling.drafter import NgramDrafter
from ..sampling.row import Row
from ..sampling.sampler import Sampler
from ..schemas import JobSpec, Json, Stage

# Waits for the results of a batch of calls. It may be called once.
Answers = Callable[[], list[Any]]


class Environment(Protocol):
    """The job's code, which runs in the worker's sandbox and never here."""

    def ask(self, calls: list[Json]) -> Answers:
        """Returns at once, so that the model can work while the calls are out."""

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

    def messages_to_score(self) -> list[Json]:
        return [*self.messages[:-1], self.messages[-1] | {"cut_off": True}] if self.truncated else self.messages


def opening_messages(spec: JobSpec, prompt: str) -> list[Json]:
    return [{"role": "system", "content": spec.system_prompt}, {"role": "user", "content": prompt}]


def play_groups(
    trained: Trained,
    spec: JobSpec,
    stage: Stage,
    prompts: dict[int, str],
    environment: Environment,
    drafter: NgramDrafter | None,
    at_once: int,
) -> list[list[Rollout]]:
    """`prompts` holds each group's, by the index of its example."""
    groups = [_start_group(trained, spec, stage, example, prompt) for example, prompt in prompts.items()]
    rollouts = [rollout for group in groups for rollout in group]
    sampler = Sampler(trained.model, trained.base.chat.stop_ids, drafter, kept_rows=min(at_once, len(rollouts)))
    scoring = [
        pair
        for start in range(0, len(rollouts), at_once)
        for pair in _play(sampler, trained.base.chat, spec, stage, rollouts[start : start + at_once], environment)
    ]
    for ended, rewards in scoring:
        for rollout, reward in zip(ended, rewards(), strict=True):
            rollout.reward = reward
    return groups


def _play(
    sampler: Sampler, chat: ChatFormat, spec: JobSpec, stage: Stage, playing: list[Rollout], environment: Environment
) -> Iterator[tuple[list[Rollout], Answers]]:
    """Yields the rollouts that each turn ends. Their rewards are worked out while the others play on."""
    for turn in range(stage.max_turns):
        replies = list(map(tuple, sampler.turn([rollout.row for rollout in playing])))
        parsed = {reply: chat.reply(list(reply), turn, spec.tools, spec.thinking) for reply in set(replies)}
        for rollout, reply in zip(playing, replies, strict=True):
            message = parsed[reply]
            is_out_of_turns = "tool_calls" in message and turn + 1 == stage.max_turns
            rollout.messages.append(message)
            rollout.truncated = reply[-1] not in chat.stop_ids or is_out_of_turns
        waiting = [r for r in playing if (spec.talks or "tool_calls" in r.messages[-1]) and not r.truncated]
        results = environment.ask(list(map(_next_call, waiting)))() if waiting else []
        for rollout, result in zip(waiting, results, strict=True):
            _take_result(chat, spec, rollout, result, is_last_turn=turn + 1 == stage.max_turns)
        going_on = [r for r in waiting if r.messages[-1]["role"] != "assistant" and not r.truncated]
        if ended := [rollout for rollout in playing if rollout not in going_on]:
            calls = [
                {"op": "reward", "example": r.example, "state": r.state, "messages": r.messages_to_score()}
                for r in ended
            ]
            yield ended, environment.ask(calls)
        if not going_on:
            return
        playing = going_on


def _start_group(trained: Trained, spec: JobSpec, stage: Stage, example: int, prompt: str) -> list[Rollout]:
    messages = opening_messages(spec, prompt)
    prompt_ids = trained.base.chat.prompt_ids(messages, spec.tools, spec.thinking)
    context_tokens = min(spec.max_context_tokens, trained.base.context_tokens)
    if len(prompt_ids) >= context_tokens:
        raise JobCrashError(
            f"The prompt of example {example} is {len(prompt_ids)} tokens; the limit is {context_tokens}."
        )
    group = []
    for member in range(stage.group_size):
        rng = random.Random(f"{spec.seed}/{example}/{member}")
        row = Row(rng, spec.prime_rl.temperature, stage.max_tokens, context_tokens)
        row.give(prompt_ids)
        group.append(Rollout(example, row, list(messages)))
    return group


def _next_call(rollout: Rollout) -> Json:
    reply, place = rollout.messages[-1], {"example": rollout.example, "state": rollout.state}
    if "tool_calls" in reply:
        return {"op": "tools", **place, "calls": [call["function"] for call in reply["tool_calls"]]}
    return {"op": "respond", **place, "reply": reply["content"]}


def _take_result(chat: ChatFormat, spec: JobSpec, rollout: Rollout, result: Json, *, is_last_turn: bool) -> None:
    """A rollout that has no room or no turn left to answer the environment is truncated."""
    rollout.state = result["state"]
    calls = rollout.messages[-1].get("tool_calls")
    senders = [{"role": "tool", "tool_call_id": call["id"]} for call in calls] if calls else [{"role": "user"}]
    if result["outputs"] == [None]:
        return
    replies = [sender | {"content": output} for sender, output in zip(senders, result["outputs"], strict=True)]
    ids = chat.continuation_ids(rollout.row.token_ids[-1], [rollout.messages[-1], *replies], spec.thinking)
    rollout.messages += replies
    rollout.truncated = is_last_turn or len(ids) >= rollout.row.room
    if not rollout.truncated:
        rollout.row.give(ids)
