"""A LoRA layer in three matrix products. PEFT's own makes two more passes over the output, and many more calls."""

from typing import Any

import torch
from peft.tuners.lora import Linear as PeftLinear
from torch import Tensor
from torch.nn.functional import linear

from .precision import product_dtype
from .products import suits_onednn


def fuse_adapters(model: Any) -> None:
    """The parameters stay PEFT's, so they are saved and loaded under its names."""
    for layer in model.modules():
        if isinstance(layer, PeftLinear) and type(layer.base_layer) is torch.nn.Linear:
            layer.forward = _AdaptedLinear(layer)


class _AdaptedLinear:
    def __init__(self, layer: Any) -> None:
        [name] = layer.active_adapters
        self._base = layer.base_layer.forward
        self._weight, self._bias = layer.base_layer.weight, layer.base_layer.bias
        self._down, self._up, self._scale = layer.lora_A[name].weight, layer.lora_B[name].weight, layer.scaling[name]
        # Autocast would convert a frozen weight again in every pass.
        self._weights = {self._weight.dtype: self._weight}

    def __call__(self, states: Tensor) -> Tensor:
        dtype = product_dtype(self._weight)
        if dtype not in self._weights:
            self._weights[dtype] = self._weight.to(dtype)
        rows = states.flatten(0, -2).to(dtype)
        narrow, up = linear(rows, self._down.to(dtype)), self._up.to(dtype)
        outputs: Tensor
        if suits_onednn(self._weight):
            outputs = self._base(rows).addmm_(narrow, up.T, alpha=self._scale)
        else:
            # The adapter's part goes first. Added to an output already rounded to bfloat16, a small one would be lost.
            outputs = linear(narrow, up).addmm_(rows, self._weights[dtype].T, beta=self._scale)
            if self._bias is not None:
                outputs += self._bias
        return outputs.view(*states.shape[:-1], outputs.shape[1])
