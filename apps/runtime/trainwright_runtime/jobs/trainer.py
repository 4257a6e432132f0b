"""The built-in trainer: one optimizer step per batch, by on-policy GRPO with no reference model, or by SFT."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import Any

from ..errors import JobCrashError
from ..models.layers import checked_by
from ..models.library import ALL_LINEAR, Base, trainable_copy
from ..models.memory import BatchSize, memory_released
from ..models.weights import Trained
from ..sampling.drafter import NgramDrafter
from ..schemas import JobSpec, Json, Lora, Stage, Trajectory
from ..training.advantages import group_advantages
from ..training.gradients import accumulate_gradients, micro_batch_size
from ..training.losses import JOB_LOSSES, cross_entropy
from ..training.optimizers import JobOptimizer, schedule_factor
from .pace import Pace
from .rollouts import Answers, Environment, Rollout, opening_messages, play_groups
from .token_meter import OutOfTokensError, TokenMeter

LORA_ALPHA = 32
SAMPLES = 3


@dataclass(frozen=True)
class Batch:
    trajectories: list[Trajectory]
    samples: list[Json]
    metrics: Json


def train(
    base: Base,
    spec: JobSpec,
    environment: Environment,
    report: Callable[[Json], None],
    *,
    save: Callable[[Trained], str] | None = None,
    began: float | None = None,
) -> Trained:
    """
    Each stage goes on from the weights of the last. Steps and examples are numbered through all of them.
    Training ends early, with the weights that it has, at the first step that would pass the limit on tokens.
    With `spec.fit`, its time counts from `began`, and a step that ends a pass names the weights that `save` kept.
    """
    rank = spec.stages[0].lora_rank
    lora = Lora(rank=rank, alpha=LORA_ALPHA, target_modules=(ALL_LINEAR,)) if rank else None
    trained = Trained(base, lora, trainable_copy(base, lora, spec.seed))
    steps = first_example = 0
    meter, fit = TokenMeter(spec.token_limit), spec.fit
    ends_at = (began or time.monotonic()) + (fit.seconds if fit else 0)
    checks = list(fit.checks) if fit else []
    with checked_by(environment.check), memory_released(base.model), suppress(OutOfTokensError):
        for index, stage in enumerate(spec.stages):
            left = (ends_at - time.monotonic()) / (len(spec.stages) - index) if fit else None
            pace = Pace(stage, left, fit.reserved_items / _examples_per_step(stage) if fit else 0)
            last_step_before = steps
            for step in _train_stage(trained, spec, stage, environment, first_example, meter, pace):
                steps += 1
                if fit:
                    step["metrics"]["plannedSteps"] = planned = last_step_before + pace.steps
                    if checks and steps >= checks[0] * planned and steps < planned:
                        step["check"] = checks.pop(0)
                    is_point = fit.point_every and steps % fit.point_every == 0 and steps < planned
                    if save and (is_point or "check" in step):
                        step["weights"] = save(trained)
                report({"step": steps, **step})
                if steps == spec.step_limit:
                    return trained
            first_example += stage.steps * _examples_per_step(stage)
    return trained


def _train_stage(
    trained: Trained,
    spec: JobSpec,
    stage: Stage,
    environment: Environment,
    first_example: int,
    meter: TokenMeter,
    pace: Pace,
) -> Iterator[Json]:
    is_sft = stage.method == "sft"
    optimizer = JobOptimizer(trained.model, spec.prime_rl.optimizer)
    micro_batch = micro_batch_size(trained.model)
    rollouts_at_once = BatchSize(stage.groups_per_step * stage.group_size)
    # The job's own, so that its numbers depend on no other job, even in their rounding.
    drafter = NgramDrafter()

    for step, examples in enumerate(examples_by_step(stage, environment, first_example)):
        if is_sft:
            batch = _sft_batch(trained.base, spec, step, examples.values())
        else:
            groups = rollouts_at_once.run(partial(play_groups, trained, spec, stage, examples, environment, drafter))
            batch = _grpo_batch(spec, groups)
        meter.take(sum(len(trajectory.token_ids) for trajectory in batch.trajectories))
        stats = accumulate_gradients(
            trained.model,
            batch.trajectories,
            cross_entropy if is_sft else JOB_LOSSES[spec.prime_rl.loss],
            temperature=1.0 if is_sft else spec.prime_rl.temperature,
            reduction="mean",
            micro_batch=micro_batch,
        )
        learning_rate = stage.learning_rate * schedule_factor(spec.prime_rl.scheduler, step, pace.steps)
        # With no signal, momentum and weight decay would still move the weights.
        if stats.tokens:
            optimizer.step(learning_rate)

        pace.note(step + 1)
        measured = (replace(stats, kl=None) if is_sft else stats).to_json()
        samples = batch.samples[:SAMPLES] if step in (0, pace.steps - 1) else []
        metrics = {**batch.metrics, "learningRate": learning_rate, "usedTokens": meter.used, **measured}
        yield {"metrics": metrics, "samples": samples}
        if step + 1 == pace.steps:
            return


def _examples_per_step(stage: Stage) -> int:
    return stage.groups_per_step * (1 if stage.method == "grpo" else stage.group_size)


def examples_by_step(stage: Stage, environment: Environment, first: int) -> Iterator[dict[int, Any]]:
    """Prompts for GRPO, or else demonstrations, by their index. Each step's are drawn during the step before."""
    op, size = "prompt" if stage.method == "grpo" else "demonstration", _examples_per_step(stage)

    def ask(step: int) -> Answers:
        return environment.ask([{"op": op, "example": first + step * size + index} for index in range(size)])

    answers = ask(0)
    for step in range(stage.steps):
        examples = dict(enumerate(answers(), first + step * size))
        if step + 1 < stage.steps:
            answers = ask(step + 1)
        yield examples


def _grpo_batch(spec: JobSpec, groups: list[list[Rollout]]) -> Batch:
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


def _sft_batch(base: Base, spec: JobSpec, step: int, examples: Collection[Json]) -> Batch:
    limit = min(spec.max_context_tokens, base.context_tokens)
    trajectories, samples = [], []
    for example in examples:
        answer = {"role": "assistant", "content": example["answer"]}
        messages = [*opening_messages(spec, example["prompt"]), *example.get("steps", []), answer]
        trajectory = base.chat.demonstration(messages, spec.tools, spec.thinking)
        if len(trajectory.token_ids) <= limit:
            trajectories.append(trajectory)
            samples.append({"messages": messages, "reward": None})
    if not trajectories:
        raise JobCrashError(f"Every example of step {step + 1} is longer than the limit of {limit} tokens.")
    left_out = 1 - len(samples) / len(examples)
    return Batch(trajectories, samples, {"reward": None, "tiedShare": None, "truncatedShare": left_out})
