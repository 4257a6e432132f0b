"""What happens around each of a model's layers: a look at whether to stop, and gradient checkpointing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from torch.utils.checkpoint import checkpoint
from transformers.modeling_layers import GradientCheckpointingLayer

_CHECK: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)


def make_stoppable(model: Any) -> None:
    """One pass of a large model on a CPU can take minutes, which is too long to wait for a cancel."""
    for layer in _layers(model):
        layer.register_forward_hook(_check_after_layer)


@contextmanager
def checked_by(check: Callable[[], None]) -> Iterator[None]:
    """Passes on this thread, forward and backward, call `check` at each layer. It stops them by raising."""
    token = _CHECK.set(check)
    try:
        yield
    finally:
        _CHECK.reset(token)


def check_now() -> None:
    if check := _CHECK.get():
        check()


@contextmanager
def checkpointed(model: Any) -> Iterator[None]:
    """Keeps only each layer's input. transformers' own switch needs training mode, which would turn dropout on."""
    layers = _layers(model)
    for layer in layers:
        layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward


def _layers(model: Any) -> list[Any]:
    return [module for module in model.modules() if isinstance(module, GradientCheckpointingLayer)]


def _check_after_layer(_layer: Any, _inputs: Any, output: Any) -> None:
    if check := _CHECK.get():
        check()
        states = output[0] if isinstance(output, tuple) else output
        if states.requires_grad:
            states.register_hook(lambda _: check())
