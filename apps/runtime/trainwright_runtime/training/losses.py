"""Per-token policy losses. Every tensor has one entry per sampled token (N)."""

from collections.abc import Callable

import torch
from torch import Tensor

# (trainer's logprobs, sampler's logprobs, advantages) -> losses
TokenLoss = Callable[[Tensor, Tensor, Tensor], Tensor]

MAX_LOG_RATIO = 20.0
PPO_CLIP = 0.2
DPPO_MASK = 0.2
IPO_THRESHOLD = 0.1
KL_TAU = 1e-3


def log_ratio(trained_N: Tensor, sampled_N: Tensor) -> Tensor:
    # Clamped before exp: infinity times a zero mask is NaN.
    return (trained_N - sampled_N).clamp(-MAX_LOG_RATIO, MAX_LOG_RATIO)


def importance_sampling(trained_N: Tensor, sampled_N: Tensor, advantages_N: Tensor) -> Tensor:
    return -log_ratio(trained_N, sampled_N).exp() * advantages_N


def ppo(trained_N: Tensor, sampled_N: Tensor, advantages_N: Tensor) -> Tensor:
    ratio_N = log_ratio(trained_N, sampled_N).exp()
    return -torch.minimum(ratio_N * advantages_N, ratio_N.clamp(1 - PPO_CLIP, 1 + PPO_CLIP) * advantages_N)


def dppo(trained_N: Tensor, sampled_N: Tensor, advantages_N: Tensor) -> Tensor:
    """prime-rl's default: drops a token whose probability has already moved far in the wanted direction."""
    moved_N = trained_N.exp() - sampled_N.exp()
    keep_N = torch.where(advantages_N > 0, moved_N, -moved_N) <= DPPO_MASK
    return _masked(trained_N, sampled_N, advantages_N * keep_N)


def ipo(trained_N: Tensor, sampled_N: Tensor, advantages_N: Tensor) -> Tensor:
    """Drops a token whose probability has moved far in either direction."""
    keep_N = (trained_N.exp() - sampled_N.exp()).abs() <= IPO_THRESHOLD
    return _masked(trained_N, sampled_N, advantages_N * keep_N)


def _masked(trained_N: Tensor, sampled_N: Tensor, kept_advantages_N: Tensor) -> Tensor:
    log_ratio_N = log_ratio(trained_N, sampled_N)
    return -kept_advantages_N * log_ratio_N.exp() + KL_TAU * log_ratio_N**2


def kl_estimate(trained_N: Tensor, reference_N: Tensor) -> Tensor:
    """Schulman's k2. On tokens that the trained model would sample, its gradient is on average that of the true KL."""
    return log_ratio(trained_N, reference_N) ** 2 / 2


def cross_entropy(trained_N: Tensor, _sampled_N: Tensor, weights_N: Tensor) -> Tensor:
    return -trained_N * weights_N


JOB_LOSSES: dict[str, TokenLoss] = {"default": dppo, "ipo": ipo}
POLICY_LOSSES: dict[str, TokenLoss] = {"importance_sampling": importance_sampling, "ppo": ppo}
