"""The built-in trainer: one optimizer step per batch, by on-policy GRPO with no reference model, or by SFT."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from .advantages import group_advantages
from .errors import JobCrashError
from .gradients import accumulate_gradients, micro_batch_size
from .losses import JOB_LOSSES, cross_entropy
from .memory import BatchSize
from .models import ALL_LINEAR, Base, trainable_copy
from .optimizers import JobOptimizer, schedule_factor
from .rollouts import Environment, opening_messages, play_groups
from .schemas import JobSpec, Json, Lora, Trajectory
from .weights import Trained

LORA_ALPHA = 32
SAMPLES = 3


@dataclass(frozen=True)
class Batch:
    trajectories: list[Trajectory]
    samples: list[Json]
    metrics: Json


def train(base: Base, spec: JobSpec, environment: Environment, report: Callable[[Json], None]) -> Trained:
    rank, is_sft = spec.train.lora_rank, spec.train.method == "sft"
    lora = Lora(rank=rank, alpha=LORA_ALPHA, target_modules=(ALL_LINEAR,)) if rank else None
    trained = Trained(base, lora, trainable_copy(base, lora, spec.seed))
    optimizer = JobOptimizer(trained.model, spec.prime_rl.optimizer)
    micro_batch = micro_batch_size()
    rollouts_at_once = BatchSize(spec.train.groups_per_step * spec.train.group_size)

    for step in range(spec.train.steps):
        if is_sft:
            batch = _sft_batch(base, spec, step, environment)
        else:
            batch = rollouts_at_once.run(partial(_grpo_batch, trained, spec, step, environment))
        stats = accumulate_gradients(
            trained.model,
            batch.trajectories,
            cross_entropy if is_sft else JOB_LOSSES[spec.prime_rl.loss],
            temperature=1.0 if is_sft else spec.prime_rl.temperature,
            reduction="mean",
            micro_batch=micro_batch,
            check=environment.check,
        )
        learning_rate = spec.train.learning_rate * schedule_factor(spec.prime_rl.scheduler, step, spec.train.steps)
        # With no signal, momentum and weight decay would still move the weights.
        if stats.tokens:
            optimizer.step(learning_rate)

        measured = (replace(stats, kl=None) if is_sft else stats).to_json()
        samples = batch.samples[:SAMPLES] if step in (0, spec.train.steps - 1) else []
        metrics = {**batch.metrics, "learningRate": learning_rate, **measured}
        report({"step": step + 1, "metrics": metrics, "samples": samples})
    return trained


def _grpo_batch(trained: Trained, spec: JobSpec, step: int, environment: Environment, at_once: int) -> Batch:
    groups = play_groups(trained, spec, step, environment, at_once)
    advantages = [group_advantages([r.reward for r in group], spec.prime_rl.algorithm) for group in groups]
    trajectories = [
        Trajectory(token_ids=rollout.row.token_ids, logprobs=rollout.row.logprobs, advantage=advantage)
        for group, of_group in zip(groups, advantages, strict=True)
        for rollout, advantage in zip(group, of_group, strict=True)
    ]
    rollouts = [rollout for group in groups for rollout in group]
    metrics = {
        "reward": fmean(rollout.reward for rollout in rollouts),
        "tiedShare": fmean(not any(of_group) for of_group in advantages),
        "truncatedShare": fmean(rollout.truncated for rollout in rollouts),
    }
    return Batch(trajectories, [{"messages": g[0].messages, "reward": g[0].reward} for g in groups], metrics)


def _sft_batch(base: Base, spec: JobSpec, step: int, environment: Environment) -> Batch:
    size = spec.train.groups_per_step * spec.train.group_size
    examples = environment.call([{"op": "demonstration", "example": step * size + i} for i in range(size)])
    limit = min(spec.max_context_tokens, base.context_tokens)
    trajectories, samples = [], []
    for example in examples:
        messages = opening_messages(spec, example["prompt"])
        prompt_ids = base.chat.prompt_ids(messages, spec.tools, spec.thinking)
        answer_ids = base.chat.answer_ids(example["answer"])
        if len(prompt_ids) + len(answer_ids) <= limit:
            logprobs = [None] * len(prompt_ids) + [0.0] * len(answer_ids)
            trajectories.append(Trajectory(token_ids=prompt_ids + answer_ids, logprobs=logprobs, advantage=1))
            samples.append(
                {"messages": [*messages, {"role": "assistant", "content": example["answer"]}], "reward": None}
            )
    if not trajectories:
        raise JobCrashError(f"Every example of step {step + 1} is longer than the limit of {limit} tokens.")
    return Batch(trajectories, samples, {"reward": None, "tiedShare": None, "truncatedShare": 1 - len(samples) / size})
