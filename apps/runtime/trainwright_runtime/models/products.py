"""The sampler's matrix products on an x86 CPU, where oneDNN takes a few rows up to three times as fast as MKL does."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from .threads import is_large

# Elsewhere PyTorch's own choice is the faster one, such as Accelerate on a Mac.
REPLACES_MKL = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
# A smaller product is over before oneDNN has set it up.
SMALLEST_WEIGHT = 1 << 16


def use_onednn(model: Any) -> None:
    if is_large(model):
        layers: list[Any] = [layer for layer in model.modules() if type(layer) is torch.nn.Linear]
        for layer in layers:
            layer.forward = partial(_forward, layer)


def suits_onednn(weight: Tensor) -> bool:
    """Its kernel has no backward pass."""
    is_sampling = REPLACES_MKL and weight.is_cpu and torch.is_inference_mode_enabled()
    return is_sampling and weight.numel() >= SMALLEST_WEIGHT


def _forward(layer: torch.nn.Linear, states: Tensor) -> Tensor:
    if not suits_onednn(layer.weight) or states.numel() == 0:
        return linear(states, layer.weight, layer.bias)
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(states, layer.weight, layer.bias, "none", [], "")
    return outputs
