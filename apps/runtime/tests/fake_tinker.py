"""The part of Tinker's SDK that we call. A model's weights are the number of steps that it has taken."""

import warnings
from base64 import b64encode
from concurrent.futures import Future
from enum import Enum
from types import SimpleNamespace as Object

from transformers import AutoTokenizer

QueueState = Enum("QueueState", {name: name for name in ("active", "paused_capacity", "paused_rate_limit")})


def done(**fields):
    return ready(Object(**fields))


def ready(value):
    future = Future()
    future.set_result(value)
    return future


class StatusError(Exception):
    def __init__(self, status_code):
        super().__init__(f"Error code: {status_code}")
        self.status_code = status_code


class Tensor(Object):
    def tolist(self):
        return self.data


class QueueStateLogger:
    def on_queue_state_change(self, state, reason):
        """The SDK's logs nothing in a pause's first 15 minutes."""


class InternalClientHolder:
    def _should_pause_on_billing(self, status, detail):
        return status == 402


class Sampler:
    def __init__(self, session, model):
        self.session, self.sdk, self.model = session, session.sdk, model

    def on_queue_state_change(self, state, reason):
        pass

    def get_tokenizer(self):
        return AutoTokenizer.from_pretrained(self.model, trust_remote_code=self.model in self.sdk.trusted)

    def sample(self, prompt, num_samples, settings):
        self.session.require_open()
        self.sdk.prompts.append(prompt)
        tokens = self.sdk.reply[: settings.max_tokens]
        # A sampled token's logprob can be exactly 0.
        sequence = Object(tokens=tokens, logprobs=[0.0] + [-0.5] * (len(tokens) - 1))
        return self.sdk.fault("sample", self) or done(sequences=[sequence], prompt_cache_hit_tokens=7)


class FakeTinker:
    Datum = SamplingParams = AdamParams = Object
    TensorData = Tensor
    ModelInput = Object(from_ints=list)
    SamplingClient = Sampler
    lib = Object(
        queue_state_logger=Object(QueueStateLogger=QueueStateLogger),
        internal_client_holder=Object(InternalClientHolder=InternalClientHolder),
    )

    def __init__(self, model, reply):
        self.model, self.reply = model, reply
        self.saved, self.ttls, self.prompts, self.batches, self.sessions = {}, {}, [], [], []
        # The models whose tokenizer's own code the SDK runs, and the files of an export.
        self.trusted, self.exported = [], {}
        # Each maps a method's name to an error that it raises once, or to what its client does before it hangs.
        self.faults = {}
        self.auth = Object(raise_if_tinker_not_accessible=lambda: self.fault("auth"))

    def fault(self, name, client=None):
        fault = self.faults.pop(name, None)
        if isinstance(fault, Exception):
            raise fault
        if fault is not None:
            fault(client)
            return Future()
        return None

    def ServiceClient(self):
        self.sessions.append(Session(self))
        return self.sessions[-1]

    def RestClient(self):
        return self

    def get_server_capabilities(self):
        return done(supported_models=[Object(model_name=self.model, max_context_length=200)])

    def get_external_weights_urls(self, path):
        return done(urls={name: f"data:;base64,{b64encode(data).decode()}" for name, data in self.exported.items()})

    def delete_checkpoint_from_tinker_path(self, path):
        self.fault("delete")
        self.steps_at(path)
        del self.saved[path]
        return ready(None)

    def steps_at(self, path):
        if path not in self.saved:
            raise StatusError(404)
        return self.saved[path]


class Session:
    def __init__(self, sdk):
        # Once it has ended, the status with which it and all its clients are refused.
        self.sdk, self.ended_with = sdk, None

    def require_open(self):
        if self.ended_with:
            raise StatusError(self.ended_with)

    def close(self, status):
        self.ended_with = 410

    def create_rest_client(self):
        warnings.warn("Construct tinker.RestClient() instead.", FutureWarning, stacklevel=2)
        return self.sdk

    def create_lora_training_client(self, base_model, rank, seed):
        self.require_open()
        return ready(Trainer(self, 0))

    def create_training_client_from_state_with_optimizer(self, path):
        self.require_open()
        assert "/weights/" in path
        return ready(Trainer(self, self.sdk.steps_at(path)))

    create_training_client_from_state = create_training_client_from_state_with_optimizer

    def create_sampling_client(self, model_path=None, base_model=None):
        self.require_open()
        if base_model is None:
            assert "/sampler_weights/" in model_path
            self.sdk.steps_at(model_path)
        return ready(Sampler(self, self.sdk.model))


class Trainer:
    def __init__(self, session, steps):
        self.session, self.sdk, self.steps = session, session.sdk, steps

    def forward_backward(self, data, loss_fn, loss_fn_config=None):
        self.session.require_open()
        self.sdk.batches.append((loss_fn, data))
        self.sdk.loss_config = loss_fn_config
        outputs = [{"logprobs": each.loss_fn_inputs.get("logprobs") or each.loss_fn_inputs["weights"]} for each in data]
        return done(loss_fn_outputs=outputs, metrics={"loss:sum": float("nan")})

    def optim_step(self, settings):
        self.steps += 1
        self.sdk.adam = settings
        return done(metrics=None)

    def save_state(self, name, ttl_seconds=None):
        return self.sdk.fault("save_state") or self._save(f"tinker://run/weights/{name}", ttl_seconds)

    def save_weights_for_sampler(self, name, ttl_seconds=None):
        return self._save(f"tinker://run/sampler_weights/{name}", ttl_seconds)

    def save_weights_external(self, name, ttl_seconds):
        return self._save(f"tinker://run/external_weights/{name}", ttl_seconds)

    def _save(self, path, ttl_seconds):
        assert path not in self.sdk.saved
        assert ttl_seconds is None or 3600 <= ttl_seconds <= 3650 * 86_400
        self.sdk.saved[path], self.sdk.ttls[path] = self.steps, ttl_seconds
        return done(path=path)
