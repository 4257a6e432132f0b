"""Feeds rows of tokens to a model through one KV cache. Suffixes name axes: B rows, T tokens, V vocabulary."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor

from .threads import fit_threads


def allows_holes(model: Any) -> bool:
    """A sliding window or a recurrent layer would count padding in the middle of a row, even if it is masked."""
    config = model.config.get_text_config()
    if layer_types := getattr(config, "layer_types", None):
        return set(layer_types) == {"full_attention"}
    return not getattr(config, "sliding_window", None)


class Reader:
    """Each read is padded on the left, so rows of unequal length leave holes in the cache, which the mask hides."""

    def __init__(self, model: Any) -> None:
        fit_threads(model)
        self.model = model
        self._cache: Any = None
        self._filled_BT: Tensor | None = None

    def read(self, rows: Sequence[Sequence[int]], positions: int | Tensor = 1) -> Tensor:
        """Returns the logits at `positions` of this read, or at its last few."""
        width = max(map(len, rows))
        ids_BT = torch.tensor([[-1] * (width - len(ids)) + list(ids) for ids in rows], device=self.model.device)
        new_BT = ids_BT >= 0
        filled_BT = new_BT if self._filled_BT is None else torch.cat([self._filled_BT, new_BT], dim=1)
        output = self.model(
            input_ids=ids_BT.clamp(min=0),
            attention_mask=filled_BT,
            position_ids=(filled_BT.cumsum(dim=1)[:, -width:] - 1).clamp(min=0),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=positions,
        )
        self._cache, self._filled_BT = output.cache, filled_BT
        logits_BTV: Tensor = output.logits
        return logits_BTV

    def read_prompts(self, prompts: list[tuple[int, ...]]) -> None:
        """Starts a row for each prompt. What all begin with is read once, and so is the rest of each different one."""
        places = {prompt: place for place, prompt in enumerate(dict.fromkeys(prompts))}
        common = [ids[0] for ids in takewhile(lambda ids: len(set(ids)) == 1, zip(*places, strict=False))]
        if common:
            self.read([common])
            self.select([0] * len(places))
        if any(len(prompt) > len(common) for prompt in places):
            self.read([prompt[len(common) :] for prompt in places])
        self.select([places[prompt] for prompt in prompts])

    def select(self, places: list[int]) -> None:
        """Keeps these rows, in this order. A row may be repeated."""
        if self._filled_BT is not None:
            places_B = torch.tensor(places, device=self.model.device)
            self._cache.batch_select_indices(places_B)
            self._filled_BT = self._filled_BT[places_B]
