"""The built-in trainer: on-policy GRPO with one optimizer step per batch, and no reference model."""

from collections.abc import Callable
from statistics import fmean

from .advantages import group_advantages
from .gradients import accumulate_gradients
from .losses import JOB_LOSSES
from .models import Base, trainable_copy
from .optimizers import JobOptimizer, schedule_factor
from .rollouts import Environment, Rollout, play_groups
from .schemas import JobSpec, Json, Lora, Trajectory
from .weights import Trained

LORA_ALPHA = 32
LORA_MODULES = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")


def train(base: Base, spec: JobSpec, environment: Environment, report: Callable[[Json], None]) -> Trained:
    rank = spec.train.lora_rank
    lora = Lora(rank=rank, alpha=LORA_ALPHA, target_modules=LORA_MODULES) if rank else None
    trained = Trained(base, lora, trainable_copy(base, lora, spec.seed))
    optimizer = JobOptimizer(trained.model, spec.prime_rl.optimizer)

    for step in range(spec.train.steps):
        groups = play_groups(trained, spec, step, environment)
        advantages = [group_advantages([r.reward for r in group], spec.prime_rl.algorithm) for group in groups]
        trajectories = [
            Trajectory(token_ids=rollout.row.token_ids, logprobs=rollout.row.logprobs, advantage=advantage)
            for group, of_group in zip(groups, advantages, strict=True)
            for rollout, advantage in zip(group, of_group, strict=True)
        ]
        stats = accumulate_gradients(
            trained.model,
            trajectories,
            JOB_LOSSES[spec.prime_rl.loss],
            temperature=spec.prime_rl.temperature,
            reduction="mean",
            check=environment.check,
        )
        learning_rate = spec.train.learning_rate * schedule_factor(spec.prime_rl.scheduler, step, spec.train.steps)
        # With no signal, momentum and weight decay would still move the weights.
        if stats.tokens:
            optimizer.step(learning_rate)

        rollouts = [rollout for group in groups for rollout in group]
        metrics = {
            "reward": fmean(rollout.reward for rollout in rollouts),
            "tiedShare": fmean(not any(of_group) for of_group in advantages),
            "truncatedShare": fmean(rollout.truncated for rollout in rollouts),
            "learningRate": learning_rate,
            **stats.to_json(),
        }
        is_first_or_last = step in (0, spec.train.steps - 1)
        report({"step": step + 1, "metrics": metrics, "samples": _samples(groups) if is_first_or_last else []})
    return trained


def _samples(groups: list[list[Rollout]]) -> list[Json]:
    return [{"messages": group[0].messages, "reward": group[0].reward} for group in groups[:3]]
