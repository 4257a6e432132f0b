"""The agent's checkpoints. An update maps a checkpoint and a batch to a new one, so it is safe to repeat."""

from dataclasses import replace

import torch

from ..models.layers import checked_by
from ..models.library import trainable_copy, trainable_parameters
from ..models.memory import memory_released
from ..models.weights import Trained, WeightStore
from ..schemas import ImitateRequest, Json, NewCheckpoint, UpdateRequest
from ..training.gradients import Reference, accumulate_gradients
from ..training.losses import POLICY_LOSSES, cross_entropy
from ..training.optimizers import MAX_GRAD_NORM
from ..work import Work
from .demonstrations import trajectories_to_imitate

ADAM_BETAS = (0.9, 0.95)


def create_checkpoint(weights: WeightStore, request: NewCheckpoint) -> str:
    base = weights.library.get(request.base_model)
    return weights.save(Trained(base, request.lora, trainable_copy(base, request.lora, request.seed)))


def update(weights: WeightStore, request: UpdateRequest, work: Work) -> Json:
    trained, optimizer = _resume(weights, request.checkpoint, request.learning_rate)
    reference = Reference(weights.load(request.reference).model, request.kl_penalty) if request.reference else None
    with checked_by(work.check), memory_released(trained.model):
        stats = accumulate_gradients(
            trained.model,
            request.trajectories,
            POLICY_LOSSES[request.loss],
            temperature=request.temperature,
            reduction="sum",
            max_ratio=request.max_ratio,
            reference=reference,
            report=work.report,
        )
    if stats.tokens:
        if request.max_grad_norm:
            parameters = trainable_parameters(trained.model).values()
            torch.nn.utils.clip_grad_norm_(parameters, request.max_grad_norm * stats.tokens)
        optimizer.step()
    return {"checkpoint": weights.save(trained, optimizer), "metrics": stats.to_json()}


def imitate(weights: WeightStore, request: ImitateRequest, work: Work) -> Json:
    """One step of SFT."""
    trained, optimizer = _resume(weights, request.checkpoint, request.learning_rate)
    trajectories = trajectories_to_imitate(trained.base.chat, request, trained.base.context_tokens)
    with checked_by(work.check), memory_released(trained.model):
        stats = accumulate_gradients(
            trained.model, trajectories, cross_entropy, temperature=1, reduction="mean", report=work.report
        )
    torch.nn.utils.clip_grad_norm_(trainable_parameters(trained.model).values(), MAX_GRAD_NORM)
    optimizer.step()
    checkpoint = weights.save(trained, None if request.is_last else optimizer)
    tokens = sum(len(trajectory.token_ids) for trajectory in trajectories)
    return {"checkpoint": checkpoint, "metrics": replace(stats, kl=None).to_json(), "inputTokens": tokens}


def _resume(weights: WeightStore, checkpoint: str, learning_rate: float) -> tuple[Trained, torch.optim.Optimizer]:
    trained = weights.load(checkpoint)
    optimizer = torch.optim.Adam(trainable_parameters(trained.model).values(), lr=learning_rate, betas=ADAM_BETAS)
    weights.restore_optimizer(checkpoint, trained.model, optimizer)
    return trained, optimizer
