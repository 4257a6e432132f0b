"""The backward pass of both loops. Suffixes name axes: N sampled tokens, S distinct states, V vocabulary."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from math import isfinite
from typing import Any, Literal

import torch
from torch import Tensor

from ..errors import DivergedError
from ..models.layers import checkpointed
from ..models.library import trainable_parameters
from ..models.memory import BatchSize, activation_bytes, trainable_tokens
from ..models.precision import mixed_precision
from ..models.threads import fit_threads
from ..schemas import Json, Trajectory
from .forward import micro_batches, predicting_states
from .losses import TokenLoss, cross_entropy, kl_estimate, log_ratio

MOST_MICRO_BATCH_TOKENS = 16_384
SMALLEST_MICRO_BATCH_TOKENS = 32
# A larger micro-batch makes a CPU no faster.
ENOUGH_CPU_BYTES = 1 << 30
# The loss takes several float32 copies of its logits, so it is worked out for this many at a time.
CHUNK_LOGITS = {"cpu": 1 << 24}
ACCELERATOR_CHUNK_LOGITS = 1 << 27
SUMS = 5


@dataclass(frozen=True)
class Reference:
    """A model that the trained one is penalized for leaving."""

    model: Any
    kl_penalty: float


@dataclass(frozen=True)
class Objective:
    token_loss: TokenLoss
    temperature: float
    scale: float
    max_ratio: float
    reference: Reference | None


@dataclass(frozen=True)
class GradientStats:
    """All but `tokens` are None when the batch held nothing to learn from."""

    tokens: int = 0
    loss: float | None = None
    kl: float | None = None
    entropy: float | None = None
    grad_norm: float | None = None
    reference_kl: float | None = None
    capped_share: float | None = None

    def to_json(self) -> Json:
        measured = {"loss": self.loss, "kl": self.kl, "entropy": self.entropy, "gradNorm": self.grad_norm}
        # JSON has no NaN or infinity.
        finite = {name: value if value is not None and isfinite(value) else None for name, value in measured.items()}
        asked = {"referenceKl": self.reference_kl, "cappedShare": self.capped_share}
        return {"tokens": self.tokens, **finite, **{name: value for name, value in asked.items() if value is not None}}


def micro_batch_size(model: Any) -> BatchSize:
    """In tokens. A longer trajectory goes alone, with gradient checkpointing."""
    fitting = min(MOST_MICRO_BATCH_TOKENS, trainable_tokens(model))
    return BatchSize(max(fitting, SMALLEST_MICRO_BATCH_TOKENS), SMALLEST_MICRO_BATCH_TOKENS)


def accumulate_gradients(
    model: Any,
    trajectories: list[Trajectory],
    token_loss: TokenLoss,
    *,
    temperature: float,
    reduction: Literal["mean", "sum"],
    max_ratio: float = 0,
    reference: Reference | None = None,
    micro_batch: BatchSize | None = None,
    report: Callable[[int, int], None] = lambda *_: None,
) -> GradientStats:
    """Leaves the batch's gradient on the model.

    With no `reference`, zero-advantage trajectories count nowhere, not even in a mean.
    `report` is told how many of how many trajectories are done.
    """
    model.zero_grad()
    useful = [t for t in trajectories if (t.advantage != 0 or reference) and t.sampled_count > 0]
    tokens = sum(t.sampled_count for t in useful)
    if tokens == 0:
        return GradientStats()
    fit_threads(model)
    objective = Objective(token_loss, temperature, 1 / tokens if reduction == "mean" else 1, max_ratio, reference)

    def backward(most_tokens: int) -> list[float]:
        model.zero_grad()
        enough = ENOUGH_CPU_BYTES // activation_bytes(model.config) if model.device.type == "cpu" else most_tokens
        sums, done = torch.zeros(SUMS, dtype=torch.float32), 0
        for batch in micro_batches(model, useful, enough, most_tokens):
            report(done, len(useful))
            with checkpointed(model) if len(batch[0].token_ids) > most_tokens else nullcontext():
                sums += _backward(model, batch, objective).cpu()
            done += len(batch)
        return sums.tolist()

    loss, kl, entropy, reference_kl, capped = (micro_batch or micro_batch_size(model)).run(backward)
    gradients = [p.grad for p in trainable_parameters(model).values() if p.grad is not None]
    norm = torch.nn.utils.get_total_norm(gradients)
    if not norm.isfinite():
        raise DivergedError
    asked = (reference_kl / tokens if reference else None, capped / tokens if max_ratio else None)
    return GradientStats(tokens, loss, kl / tokens, entropy / tokens, norm.item(), *asked)


def _backward(model: Any, batch: list[Trajectory], objective: Objective) -> Tensor:
    """Returns the scaled loss, and the sums of the KL, the entropy, the reference's KL and the capped tokens."""
    token_loss, temperature, reference = objective.token_loss, objective.temperature, objective.reference
    with torch.no_grad():
        anchored = predicting_states(reference.model, batch) if reference else None
    # A policy's loss compares its logprobs with the sampler's, so it must compute as the sampler did.
    precision = mixed_precision(model) if token_loss is cross_entropy else nullcontext()
    with precision:
        states_SH, owners_N, logits_of = predicting_states(model, batch)
    sampled = [(t.token_ids[i], p, t.advantage) for t in batch for i, p in enumerate(t.logprobs) if p is not None]
    ids_N, sampled_N, advantages_N = (
        torch.tensor(each, dtype=dtype, device=model.device)
        for each, dtype in zip(zip(*sampled, strict=True), (torch.long, torch.float32, torch.float32), strict=True)
    )
    size = CHUNK_LOGITS.get(model.device.type, ACCELERATOR_CHUNK_LOGITS) // model.config.get_text_config().vocab_size
    sums, gradient_SH = torch.zeros(SUMS, dtype=torch.float32, device=model.device), torch.empty_like(states_SH)

    for start in range(0, len(states_SH), size):
        chunk = states_SH[start : start + size].detach().requires_grad_()
        with precision:
            logits_SV = logits_of(chunk)
        is_inside_N = (owners_N >= start) & (owners_N < start + size)
        owners, ids, behaviour = owners_N[is_inside_N] - start, ids_N[is_inside_N], sampled_N[is_inside_N]
        logprobs_SV = _logprobs(logits_SV.detach(), temperature)
        trained, probabilities_SV = logprobs_SV[owners, ids].requires_grad_(), logprobs_SV.exp()
        ratio, advantages = log_ratio(trained.detach(), behaviour), advantages_N[is_inside_N]
        if objective.max_ratio:
            kept = (objective.max_ratio / ratio.exp()).clamp(max=1)
            advantages = advantages * kept
            sums[4] += (kept < 1).sum()
        losses = token_loss(trained, behaviour, advantages)
        if reference and anchored:
            with torch.no_grad():
                theirs_SV = _logprobs(anchored.logits_of(anchored.states_SH[start : start + size]), temperature)
                sums[3] += ((logprobs_SV - theirs_SV) * probabilities_SV).nansum(dim=1)[owners].sum()
            losses = losses + reference.kl_penalty * kl_estimate(trained, theirs_SV[owners, ids])
        loss = losses.sum() * objective.scale
        [slopes] = torch.autograd.grad(loss, trained)
        with torch.no_grad():
            entropy_S = -logprobs_SV.mul_(probabilities_SV).nansum(dim=1)
            sums[:3] += torch.stack([loss, (ratio.expm1() - ratio).sum(), entropy_S[owners].sum()])
        logits_SV.backward(_softmax_gradient(probabilities_SV, owners, ids, slopes / temperature).to(logits_SV.dtype))
        assert chunk.grad is not None
        gradient_SH[start : start + size] = chunk.grad
    # With an adapter on the head alone, nothing before it is trained.
    if states_SH.requires_grad:
        states_SH.backward(gradient_SH)
    return sums


def _logprobs(logits_SV: Tensor, temperature: float) -> Tensor:
    scaled_SV = logits_SV if temperature == 1 else logits_SV.float() / temperature
    return scaled_SV.log_softmax(dim=-1, dtype=torch.float32)


def _softmax_gradient(probabilities_SV: Tensor, owners_N: Tensor, ids_N: Tensor, slopes_N: Tensor) -> Tensor:
    """Of the logits, from that of the picked logprobs. It works in place, where autograd would make three copies."""
    totals_S = slopes_N.new_zeros(len(probabilities_SV)).index_add_(0, owners_N, slopes_N)
    return probabilities_SV.mul_(-totals_S[:, None]).index_put_((owners_N, ids_N), slopes_N, accumulate=True)
