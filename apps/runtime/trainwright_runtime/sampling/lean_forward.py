"""
The sampler's pass through a Llama or Qwen model, with the model's own weights and adapters. A pass over a few tokens
is mostly overhead, and this makes fewer calls than transformers' does.

Suffixes name axes: Q tokens, H heads, D a head's width, V vocabulary.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import rms_norm

from ..models.layers import check_now
from ..models.tree_attention import TreePass

ARCHITECTURES = ("llama", "qwen2", "qwen3")


def has_lean_forward(model: Any) -> bool:
    return model.config.model_type in ARCHITECTURES and model.model.rotary_emb.rope_type == "default"


class LeanForward:
    def __init__(self, model: Any) -> None:
        body = model.model
        self._embed, self._norm, self._head = body.embed_tokens.forward, _norm(body.norm), model.lm_head.forward
        self._layers = [_Layer(layer) for layer in body.layers]
        frequencies = body.rotary_emb.inv_freq.float()
        # With the first half negative, the sine has the signs that a rotation needs.
        self._frequencies_D = torch.cat([-frequencies, frequencies])

    def __call__(self, input_ids: Tensor, position_ids: Tensor, tree: TreePass, kept: Tensor) -> Tensor:
        """Returns the logits after the `kept` tokens."""
        states = self._embed(input_ids[0])
        angles_Q1D = position_ids[0, :, None, None] * self._frequencies_D
        cos, sin = angles_Q1D.cos().to(states.dtype), angles_Q1D.sin().to(states.dtype)
        for layer in self._layers:
            mixed = layer.attend(states, cos, sin, tree)
            if layer is self._layers[-1]:
                states, mixed = states[kept], mixed[kept]
            states = layer.finish(states, mixed)
            check_now()
        logits_QV: Tensor = self._head(self._norm(states))
        return logits_QV


class _Layer:
    """Looking up a module's attribute costs about as much as a small product, so each is looked up once."""

    def __init__(self, layer: Any) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self._number, self._width, self._scale = attention.layer_idx, attention.head_dim, attention.scaling
        self._window = getattr(attention, "sliding_window", None)
        self._before, self._after = _norm(layer.input_layernorm), _norm(layer.post_attention_layernorm)
        self._projections = [part.forward for part in (attention.q_proj, attention.k_proj, attention.v_proj)]
        self._head_norms = [_norm(attention.q_norm), _norm(attention.k_norm)] if hasattr(attention, "q_norm") else []
        self._out, self._activation = attention.o_proj.forward, mlp.act_fn.forward
        self._gate, self._up, self._down = mlp.gate_proj.forward, mlp.up_proj.forward, mlp.down_proj.forward

    def attend(self, states: Tensor, cos: Tensor, sin: Tensor, tree: TreePass) -> Tensor:
        assert tree.store
        normed, shape = self._before(states), (states.shape[0], -1, self._width)
        query_QHD, key_QHD, value_QHD = (project(normed).view(shape) for project in self._projections)
        if self._head_norms:
            query_QHD, key_QHD = self._head_norms[0](query_QHD), self._head_norms[1](key_QHD)
        query_QHD, key_QHD = (
            heads.roll(self._width // 2, -1).mul_(sin).addcmul_(heads, cos) for heads in (query_QHD, key_QHD)
        )
        keys, values = tree.store(self._number, key_QHD, value_QHD)
        return tree.attend(query_QHD, keys, values, self._scale, self._window).flatten(1)

    def finish(self, states: Tensor, mixed: Tensor) -> Tensor:
        states = self._out(mixed).add_(states)
        normed = self._after(states)
        finished: Tensor = self._down(self._activation(self._gate(normed)).mul_(self._up(normed))).add_(states)
        return finished


def _norm(module: Any) -> Callable[[Tensor], Tensor]:
    return partial(rms_norm, normalized_shape=module.weight.shape, weight=module.weight, eps=module.variance_epsilon)
