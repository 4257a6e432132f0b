"""Batched sampling over several turns. Suffixes name axes: B rows, T tokens, V vocabulary."""

import copy
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from .errors import DivergedError
from .reader import Reader, allows_holes


@dataclass(eq=False)
class Row:
    """One conversation. A logprob is None where the token was given, not sampled."""

    rng: random.Random
    temperature: float
    max_turn_tokens: int
    max_context_tokens: int
    token_ids: list[int] = field(default_factory=list)
    logprobs: list[float | None] = field(default_factory=list)

    def give(self, token_ids: list[int]) -> None:
        self.token_ids += token_ids
        self.logprobs += [None] * len(token_ids)

    def copy(self) -> "Row":
        return replace(self, rng=copy.copy(self.rng), token_ids=self.token_ids[:], logprobs=self.logprobs[:])

    @property
    def room(self) -> int:
        return self.max_context_tokens - len(self.token_ids)


class Sampler:
    """Keeps the KV cache from turn to turn, where the model allows. Otherwise it reads each turn afresh."""

    def __init__(self, model: Any, stop_ids: frozenset[int], check: Callable[[], None] = lambda: None) -> None:
        self.model = model
        self.stop_ids = stop_ids
        self.check = check
        # The cache as it was before the last replies, with each row's place in it and how many of its tokens it holds.
        # Finished rows leave the cache that replies are sampled on, so the next turn goes on from this one.
        self._kept: tuple[Reader, dict[Row, tuple[int, int]]] | None = None

    @torch.inference_mode()
    def turn(self, rows: list[Row]) -> list[list[int]]:
        """Samples a reply onto each row. Later turns take a subset of these rows, and the rest are dropped."""
        starts = {row: len(row.token_ids) for row in rows}
        reader, held = self._kept or self._begin(rows)
        self.check()
        logits_BV, places = reader.branch([(held[row][0], tuple(row.token_ids[held[row][1] :])) for row in rows])
        if allows_holes(self.model):
            self._kept = reader.copy(), {row: (place, starts[row]) for row, place in zip(rows, places, strict=True)}

        speaking = rows
        while True:
            for row, token, logprob in zip(speaking, *_draw(logits_BV, speaking), strict=True):
                row.token_ids.append(token)
                row.logprobs.append(logprob)
            going_on = [pair for pair in zip(speaking, places, strict=True) if self._goes_on(pair[0], starts[pair[0]])]
            if not going_on:
                return [row.token_ids[starts[row] :] for row in rows]
            self.check()
            speaking = [row for row, _ in going_on]
            logits_BV, places = reader.branch([(place, (row.token_ids[-1],)) for row, place in going_on])

    def _goes_on(self, row: Row, start: int) -> bool:
        has_room = len(row.token_ids) - start < row.max_turn_tokens and row.room > 0
        return has_room and row.token_ids[-1] not in self.stop_ids

    def _begin(self, rows: list[Row]) -> tuple[Reader, dict[Row, tuple[int, int]]]:
        reader = Reader(self.model)
        shared = reader.read_common([row.token_ids[:-1] for row in rows]) if allows_holes(self.model) else 0
        return reader, dict.fromkeys(rows, (0, shared))


def _draw(logits_BV: Tensor, rows: list[Row]) -> tuple[list[int], list[float]]:
    """Each row draws from its own generator, so its tokens do not depend on who shares the batch."""
    temperature_B = logits_BV.new_tensor([row.temperature for row in rows])
    greedy_B = temperature_B == 0
    logprobs_BV = (logits_BV / temperature_B.masked_fill(greedy_B, 1)[:, None]).log_softmax(dim=-1)
    if logprobs_BV.isnan().any():
        raise DivergedError
    cumulative_BV = logprobs_BV.exp().cumsum(dim=-1)
    # In (0, 1], so a token of probability 0 at either end is never picked.
    draws_B = logits_BV.new_tensor([1 - row.rng.random() for row in rows]) * cumulative_BV[:, -1]
    sampled_B = torch.searchsorted(cumulative_BV, draws_B[:, None])[:, 0]
    tokens_B = torch.where(greedy_B, logits_BV.argmax(dim=-1), sampled_B)
    return tokens_B.tolist(), logprobs_BV.gather(1, tokens_B[:, None])[:, 0].tolist()
