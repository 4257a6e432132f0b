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
    cached_tokens: int = 0

    def give(self, token_ids: list[int]) -> None:
        self.token_ids += token_ids
        self.logprobs += [None] * len(token_ids)

    def copy(self) -> "Row":
        return replace(self, rng=copy.copy(self.rng), token_ids=self.token_ids[:], logprobs=self.logprobs[:])

    @property
    def room(self) -> int:
        return self.max_context_tokens - len(self.token_ids)


class Sampler:
    """Keeps one KV cache for all turns, where the model allows. Otherwise it reads each turn afresh."""

    def __init__(self, model: Any, stop_ids: frozenset[int], check: Callable[[], None] = lambda: None) -> None:
        self.model = model
        self.stop_ids = stop_ids
        self.check = check
        self._rows: list[Row] = []
        self._reader = Reader(model)

    @torch.inference_mode()
    def turn(self, rows: list[Row]) -> list[list[int]]:
        """Samples a reply onto each row. Later turns take a subset of these rows, and the rest are dropped."""
        self._prepare(rows)
        replies: list[list[int]] = [[] for _ in rows]
        speaking = list(range(len(rows)))
        while speaking:
            self.check()
            logits_BV = self._read_new_tokens(set(speaking))[speaking]
            tokens, logprobs = _draw(logits_BV, [rows[index] for index in speaking])
            for index, token, logprob in zip(speaking, tokens, logprobs, strict=True):
                rows[index].token_ids.append(token)
                rows[index].logprobs.append(logprob)
                replies[index].append(token)
            speaking = [index for index in speaking if not self._has_finished(rows[index], replies[index])]
        return replies

    def _has_finished(self, row: Row, reply: list[int]) -> bool:
        return reply[-1] in self.stop_ids or len(reply) >= row.max_turn_tokens or row.room <= 0

    def _prepare(self, rows: list[Row]) -> None:
        if not allows_holes(self.model):
            self._reader = Reader(self.model)
            for row in rows:
                row.cached_tokens = 0
        elif not self._rows:
            self._reader.read_prompts([tuple(row.token_ids[:-1]) for row in rows])
            for row in rows:
                row.cached_tokens = len(row.token_ids) - 1
        elif rows != self._rows:
            places = {row: index for index, row in enumerate(self._rows)}
            self._reader.select([places[row] for row in rows])
        self._rows = list(rows)

    def _read_new_tokens(self, speaking: set[int]) -> Tensor:
        unread = [row.token_ids[row.cached_tokens :] if i in speaking else [] for i, row in enumerate(self._rows)]
        for row, ids in zip(self._rows, unread, strict=True):
            row.cached_tokens += len(ids)
        return self._reader.read(unread)[:, -1].float()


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
