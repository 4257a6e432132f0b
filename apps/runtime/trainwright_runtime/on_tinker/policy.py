"""The agent on Tinker, or on a server with Tinker's API."""

import math
import threading
from functools import lru_cache
from http import HTTPStatus
from statistics import fmean
from typing import Any

from ..errors import RefusedError
from ..models.blobs import BlobCache
from ..models.chat import ChatFormat
from ..policy.demonstrations import trajectories_to_imitate
from ..sampling.turns import given_ids, policy_turn, room_for_reply
from ..schemas import ImitateRequest, Json, NewCheckpoint, SampleRequest, Trajectory, UpdateRequest
from .adapter import peft_files
from .checkpoint import Checkpoint, new_name
from .clients import Clients
from .waits import status_behind, wait

ADAM = {"beta1": 0.9, "beta2": 0.95, "eps": 1e-8}
MAX_LOG_RATIO = 20.0
NO_SIGNAL = {"tokens": 0, "loss": None, "kl": None, "entropy": None, "gradNorm": None}


class TinkerPolicy:
    def __init__(self, sdk: Any, blobs: BlobCache, base_url: str = "") -> None:
        self.sdk = sdk
        self.blobs = blobs
        self.clients = Clients(sdk, base_url)
        self._opening = threading.Lock()
        self._model = lru_cache(maxsize=4)(self._open_model)

    def check(self, model: str) -> Json:
        """Spends nothing."""
        # Any other first request would wait for an hour on an account with no credit.
        self.sdk.auth.raise_if_tinker_not_accessible()
        return {"contextTokens": self._open_model(model)[1]}

    def create_checkpoint(self, request: NewCheckpoint) -> str:
        self._model(request.base_model)
        trainer = self.clients.new_trainer(request.base_model, request.lora.rank, request.seed)
        return self._save(request.base_model, trainer, request.keep_seconds)

    def sample(self, request: SampleRequest) -> Json:
        checkpoint = self._read(request.checkpoint)
        with self._opening:
            chat, context_tokens = self._model(checkpoint.base_model)
        given = given_ids(chat, request)
        prompt = request.prior_token_ids + given
        limit = min(request.max_context_tokens, context_tokens or request.max_context_tokens)
        settings = self.sdk.SamplingParams(
            max_tokens=min(request.max_tokens, room_for_reply(len(prompt), limit)),
            temperature=request.temperature,
            seed=request.seed,
            stop=sorted(chat.stop_ids),
        )
        response = self.clients.sample(checkpoint, self.sdk.ModelInput.from_ints(prompt), settings)
        [sequence] = response.sequences
        turn = policy_turn(chat, request, given, list(sequence.tokens), sequence.logprobs)
        return {**turn, "cachedTokens": response.prompt_cache_hit_tokens}

    def update(self, request: UpdateRequest) -> Json:
        checkpoint = self._read(request.checkpoint)
        useful = [t for t in request.trajectories if t.advantage and t.sampled_count]
        if not useful:
            return {"checkpoint": request.checkpoint, "metrics": NO_SIGNAL}
        # With no lower bound, cispo has the gradient of importance sampling with a capped ratio.
        capped = ("cispo", {"clip_low_threshold": 0.0, "clip_high_threshold": request.max_ratio})
        loss = capped if request.max_ratio else (request.loss, None)
        # Tinker clips the gradient of the summed loss.
        clip = request.max_grad_norm * sum(t.sampled_count for t in useful)
        saved, output, stepped = self._step(checkpoint, [self._policy_datum(t) for t in useful], loss, request, clip)
        return {"checkpoint": saved, "metrics": _metrics(useful, output, stepped, request.max_ratio)}

    def imitate(self, request: ImitateRequest) -> Json:
        """One step of SFT."""
        checkpoint = self._read(request.checkpoint)
        chat, context_tokens = self._model(checkpoint.base_model)
        trajectories = trajectories_to_imitate(chat, request, context_tokens)
        # Tinker sums its loss, so the weights make it a mean.
        weight = 1 / sum(trajectory.sampled_count for trajectory in trajectories)
        data = [self._datum(t, weights=[0.0 if p is None else weight for p in t.logprobs[1:]]) for t in trajectories]
        saved, output, stepped = self._step(checkpoint, data, ("cross_entropy", None), request)
        if request.is_last:
            saved = self._without_optimizer(saved, request.keep_seconds)
        tokens = sum(len(trajectory.token_ids) for trajectory in trajectories)
        metrics = _metrics(trajectories, output, stepped) | {"kl": None, "entropy": None}
        return {"checkpoint": saved, "metrics": metrics, "inputTokens": tokens}

    def export(self, digest: str) -> dict[str, str]:
        """Fetches the adapter as a PEFT folder, and returns its files' digests by name."""
        checkpoint = self._read(digest)
        files = peft_files(self.clients.service_of(checkpoint).fetch_adapter(checkpoint), checkpoint.base_model)
        return {name: self.blobs.put(data) for name, data in files.items()}

    def discard(self, digest: str) -> None:
        """Deletes both kinds of weights. Those that have expired, or that an earlier try deleted, are no error."""
        checkpoint = self._read(digest)
        self.clients.release(checkpoint)
        for path in (checkpoint.state_path, checkpoint.sampler_path):
            try:
                self.clients.service_of(checkpoint).delete(path)
            except Exception as error:
                if status_behind(error) != HTTPStatus.NOT_FOUND:
                    raise

    def _step(
        self,
        checkpoint: Checkpoint,
        data: list[Any],
        loss: tuple[str, dict[str, float] | None],
        request: UpdateRequest | ImitateRequest,
        clip: float = 0.0,
    ) -> tuple[str, Any, Any]:
        """The new checkpoint's digest, and what the backward pass and the optimizer returned."""

        def step(trainer: Any) -> tuple[str, Any, Any]:
            output = wait(trainer.forward_backward(data, *loss))
            settings = self.sdk.AdamParams(learning_rate=request.learning_rate, grad_clip_norm=clip, **ADAM)
            stepped = wait(trainer.optim_step(settings))
            return self._save(checkpoint.base_model, trainer, request.keep_seconds), output, stepped

        return self.clients.train(checkpoint, step)

    def _without_optimizer(self, digest: str, keep_seconds: int | None) -> str:
        """Replaces a checkpoint by one with the same weights, so that GRPO does not begin with SFT's momentum."""
        checkpoint = self._read(digest)
        saved = self.clients.train(
            checkpoint, lambda trainer: self._save(checkpoint.base_model, trainer, keep_seconds), with_optimizer=False
        )
        self.discard(digest)
        return saved

    def _policy_datum(self, trajectory: Trajectory) -> Any:
        # A zero advantage is Tinker's only mask.
        logprobs = trajectory.logprobs[1:]
        advantages = [0.0 if p is None else trajectory.advantage for p in logprobs]
        return self._datum(trajectory, logprobs=[p or 0.0 for p in logprobs], advantages=advantages)

    def _datum(self, trajectory: Trajectory, **per_token: list[float]) -> Any:
        inputs = {name: self.sdk.TensorData(data=values, dtype="float32") for name, values in per_token.items()}
        inputs["target_tokens"] = self.sdk.TensorData(data=trajectory.token_ids[1:], dtype="int64")
        return self.sdk.Datum(
            model_input=self.sdk.ModelInput.from_ints(trajectory.token_ids[:-1]), loss_fn_inputs=inputs
        )

    def _save(self, base_model: str, trainer: Any, keep_seconds: int | None) -> str:
        name = new_name()
        state = wait(trainer.save_state(name, ttl_seconds=keep_seconds))
        sampler = wait(trainer.save_weights_for_sampler(name, ttl_seconds=keep_seconds))
        checkpoint = Checkpoint(base_model=base_model, state_path=state.path, sampler_path=sampler.path)
        digest = self.blobs.put(checkpoint.model_dump_json(by_alias=True).encode())
        self.clients.keep_trainer(checkpoint, trainer)
        return digest

    def _read(self, digest: str) -> Checkpoint:
        return Checkpoint.model_validate_json(self.blobs.path(digest).read_bytes())

    def _open_model(self, name: str) -> tuple[ChatFormat, int | None]:
        offered = wait(self.sdk.RestClient().get_server_capabilities()).supported_models
        models = {model.model_name: model for model in offered}
        if name not in models:
            raise RefusedError("unknown_model", f'Tinker has no model "{name}". It has {", ".join(models)}.', 404)
        sampler = self.clients.session.open(lambda service: service.create_sampling_client(base_model=name))
        try:
            # The SDK knows each model's tokenizer, and runs a tokenizer's own code only at a revision that it pins.
            tokenizer = sampler.get_tokenizer()
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            reason = str(error).partition("\n")[0]
            raise RefusedError("bad_model", f'The tokenizer of "{name}" could not be had: {reason}') from error
        return ChatFormat(tokenizer, {tokenizer.eos_token_id}, name), models[name].max_context_length


def _metrics(trajectories: list[Trajectory], output: Any, stepped: Any, max_ratio: float = 0) -> Json:
    pairs = [
        (sampled, trained)
        for trajectory, outputs in zip(trajectories, output.loss_fn_outputs, strict=True)
        for sampled, trained in zip(trajectory.logprobs[1:], outputs["logprobs"].tolist(), strict=True)
        if sampled is not None
    ]
    log_ratios = [min(trained - sampled, MAX_LOG_RATIO) for sampled, trained in pairs]
    measured = {
        "loss": output.metrics.get("loss:sum"),
        "kl": fmean(math.expm1(log_ratio) - log_ratio for log_ratio in log_ratios),
        "entropy": -fmean(sampled for sampled, _ in pairs),
        "gradNorm": next((value for name, value in (stepped.metrics or {}).items() if "grad" in name), None),
    }
    finite = {name: value if value is not None and math.isfinite(value) else None for name, value in measured.items()}
    capped = {"cappedShare": fmean(math.exp(each) > max_ratio for each in log_ratios)} if max_ratio else {}
    return {"tokens": len(pairs), **finite, **capped}
