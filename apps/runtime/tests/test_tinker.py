"""The agent on Tinker, tested at the SDK's boundary."""

import io
import json
import logging
import shutil
import tarfile

import pytest
import torch
from fake_tinker import FakeTinker, InternalClientHolder, QueueState, QueueStateLogger, StatusError
from fastapi.testclient import TestClient
from peft import PeftModel
from safetensors.torch import save
from tinker_export import tiny_model, train_as_tinker
from transformers import AutoModelForCausalLM, dynamic_module_utils

from trainwright_runtime.convert.merge import merged
from trainwright_runtime.models.blobs import BlobCache
from trainwright_runtime.on_tinker import waits
from trainwright_runtime.on_tinker.policy import TinkerPolicy
from trainwright_runtime.on_tinker.server import create_app

# The SDK marks what it will remove in this way.
pytestmark = pytest.mark.filterwarnings("error:Construct tinker:FutureWarning")

XML_CALL = "<tool_call>\n<function=w>\n<parameter=a>\n  42\n</parameter>\n<parameter=b>\n42\n</parameter>\n</function>"
SCHEMA = {"properties": {"a": {"type": "string"}, "b": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "w", "parameters": SCHEMA}}]
KEEP = {"keepSeconds": 7200}
TRAJECTORY = {"tokenIds": [5, 6, 7, 8, 9], "logprobs": [None, None, 0.0, None, -1.0], "advantage": 0.5}


@pytest.fixture
def sdk(base):
    return FakeTinker(str(base.folder), base.chat.reply_ids({"role": "assistant", "content": XML_CALL}))


@pytest.fixture
def runtime(sdk, tmp_path):
    app = create_app(TinkerPolicy(sdk, BlobCache(tmp_path)), "secret")
    with TestClient(app, headers={"authorization": "Bearer secret"}) as opened:
        yield opened


@pytest.fixture
def checkpoint(runtime, sdk):
    body = {"baseModel": sdk.model, "lora": {"rank": 8, "alpha": 32, "targetModules": ["x"]}, "seed": 0}
    return runtime.post("/policy/checkpoints", json=body | KEEP).json()["checkpoint"]


def sample(runtime, checkpoint, **settings):
    body = {"checkpoint": checkpoint, "priorTokenIds": [], "newMessages": [{"role": "user", "content": "Hi"}]}
    body |= {"tools": TOOLS, "temperature": 1, "maxTokens": 500, "maxContextTokens": 1000, "seed": 0}
    return runtime.post("/policy/sample", json=body | settings).json()


def update(runtime, checkpoint, trajectories=(TRAJECTORY,), loss="ppo", **settings):
    body = {"checkpoint": checkpoint, "trajectories": trajectories, "loss": loss, "learningRate": 1, "temperature": 1}
    return runtime.post("/policy/update", json=body | KEEP | settings).json()


def download(runtime, checkpoint):
    files = runtime.post("/policy/export", json={"checkpoint": checkpoint}).json()["files"]
    return {name: runtime.get(f"/weights/{digest}").content for name, digest in files.items()}


def steps_in(runtime, sdk, checkpoint):
    stored = runtime.get(f"/weights/{checkpoint}").json()
    return sdk.saved[stored["statePath"]], sdk.saved[stored["samplerPath"]]


def test_a_turn_extends_the_sampled_ids_and_its_xml_is_parsed_by_the_schema(runtime, sdk, checkpoint):
    first = sample(runtime, checkpoint)
    assert json.loads(first["message"]["tool_calls"][0]["function"]["arguments"]) == {"a": "  42", "b": 42}
    assert (first["cutOff"], first["cachedTokens"]) == (False, 7)

    prior = first["tokens"]["givenIds"] + first["tokens"]["sampledIds"]
    second = sample(runtime, checkpoint, priorTokenIds=prior, newMessages=[{"role": "tool", "content": "ok"}])
    assert sdk.prompts[1] == prior + second["tokens"]["givenIds"]


def test_no_request_passes_the_hosted_context(runtime, sdk, checkpoint):
    assert sample(runtime, checkpoint, priorTokenIds=[5] * 180)["cutOff"]
    assert sample(runtime, checkpoint, priorTokenIds=[5] * 200)["error"]["code"] == "context_length_exceeded"
    assert len(sdk.prompts) == 1


@pytest.mark.parametrize("loss", ["importance_sampling", "ppo"])
def test_only_sampled_tokens_have_an_advantage(runtime, sdk, checkpoint, loss):
    updated = update(runtime, checkpoint, [TRAJECTORY, TRAJECTORY | {"advantage": 0}], loss)
    [(name, [datum])] = sdk.batches
    assert (name, datum.model_input) == (loss, [5, 6, 7, 8])
    assert {key: tensor.data for key, tensor in datum.loss_fn_inputs.items()} == {
        "target_tokens": [6, 7, 8, 9],
        "logprobs": [0, 0, 0, -1],
        "advantages": [0, 0.5, 0, 0.5],
    }
    assert updated["metrics"] == {"tokens": 2, "loss": None, "kl": 0, "entropy": 0.5, "gradNorm": None}


def test_the_cap_is_cispos_and_the_clip_is_for_the_summed_loss(runtime, sdk, checkpoint):
    updated = update(runtime, checkpoint, loss="importance_sampling", maxRatio=4, maxGradNorm=0.25)
    assert (sdk.batches[0][0], sdk.loss_config) == ("cispo", {"clip_low_threshold": 0, "clip_high_threshold": 4})
    assert (sdk.adam.grad_clip_norm, updated["metrics"]["cappedShare"]) == (0.5, 0)


def test_every_checkpoint_expires_and_a_discarded_one_goes_at_once(runtime, sdk, checkpoint):
    kept = update(runtime, checkpoint)["checkpoint"]
    assert list(sdk.ttls.values()) == [7200] * 4

    sdk.faults["delete"] = StatusError(500)
    statuses = [runtime.post("/policy/discard", json={"checkpoint": checkpoint}).status_code for _ in range(3)]
    assert (statuses, len(sdk.saved), steps_in(runtime, sdk, kept)) == ([503, 200, 200], 2, (1, 1))


def test_no_step_is_applied_twice_after_a_failure_or_a_repeat(runtime, sdk, checkpoint):
    sdk.faults["save_state"] = StatusError(500)
    assert update(runtime, checkpoint)["error"]["code"] == "passing"
    first, repeated = (update(runtime, checkpoint)["checkpoint"] for _ in range(2))
    second = update(runtime, first)["checkpoint"]
    assert [steps_in(runtime, sdk, each) for each in (first, repeated, second)] == [(1, 1), (1, 1), (2, 2)]


def test_a_batch_with_no_signal_is_not_sent(runtime, sdk, checkpoint):
    assert (update(runtime, checkpoint, [])["checkpoint"], sdk.batches) == (checkpoint, [])


@pytest.mark.parametrize(("status", "words"), [(401, "refused TINKER_API_KEY"), (402, "wants payment")])
def test_the_check_names_a_wrong_key_and_an_empty_account(runtime, sdk, status, words):
    sdk.faults["auth"] = StatusError(status)
    error = runtime.get(f"/policy/models/{sdk.model}").json()["error"]
    assert (error["code"], words in error["message"]) == ("tinker", True)
    assert runtime.get(f"/policy/models/{sdk.model}").json() == {"contextTokens": 200}
    assert sdk.model in runtime.get("/policy/models/Retired/Model").json()["error"]["message"]


@pytest.mark.parametrize("status", [400, 404, 410])
def test_an_ended_session_is_replaced_and_pauses_no_run(runtime, sdk, checkpoint, status):
    def after_its_end(call):
        for session in sdk.sessions:
            session.ended_with = status
        reply = call(runtime, checkpoint)
        # The worker tries a passing failure again, and pauses the run for any other.
        return call(runtime, checkpoint) if reply.get("error", {}).get("code") == "passing" else reply

    assert "message" in sample(runtime, checkpoint)
    assert "message" in after_its_end(sample)
    assert steps_in(runtime, sdk, after_its_end(update)["checkpoint"]) == (1, 1)
    assert len(sdk.sessions) == 3


def test_an_expired_checkpoint_is_refused_and_the_session_goes_on(runtime, sdk, checkpoint):
    later = update(runtime, checkpoint)["checkpoint"]
    del sdk.saved[runtime.get(f"/weights/{checkpoint}").json()["statePath"]]
    assert "no longer has" in update(runtime, checkpoint)["error"]["message"]
    assert steps_in(runtime, sdk, update(runtime, later)["checkpoint"]) == (2, 2)
    assert [session for session in sdk.sessions if not session.ended_with] == sdk.sessions[:1]


def test_a_tokenizer_runs_its_own_code_only_where_the_sdk_trusts_it(runtime, sdk, tmp_path, monkeypatch):
    monkeypatch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    folder = shutil.copytree(sdk.model, tmp_path / "own", ignore=shutil.ignore_patterns("config.json", "model.*"))
    (folder / "own.py").write_text("import transformers\nclass Own(transformers.TokenizersBackend): pass\n")
    config = json.loads((folder / "tokenizer_config.json").read_text())
    config |= {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": [None, "own.Own"]}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    sdk.model = str(folder)
    assert runtime.get(f"/policy/models/{sdk.model}").json()["error"]["code"] == "bad_model"
    sdk.trusted.append(sdk.model)
    assert runtime.get(f"/policy/models/{sdk.model}").json() == {"contextTokens": 200}


PAUSES = {
    "Sampling is paused: Busy": lambda sampler: sampler.on_queue_state_change(QueueState.paused_rate_limit, "Busy"),
    "Training is paused: Tinker is short of capacity": lambda _: QueueStateLogger().on_queue_state_change(
        QueueState.paused_capacity, None
    ),
    "Work is paused for billing: No credit": lambda _: InternalClientHolder()._should_pause_on_billing(
        402, "No credit"
    ),
    None: lambda _: logging.getLogger("tinker").warning("New sign-ups are paused."),
}


@pytest.mark.parametrize("pause", PAUSES)
def test_a_wait_has_a_deadline_and_a_pause_is_reported(runtime, sdk, checkpoint, monkeypatch, pause):
    assert "message" in sample(runtime, checkpoint)
    sdk.faults["sample"] = PAUSES[pause]
    with monkeypatch.context() as patched:
        patched.setattr(waits, "DEADLINE_SECONDS", 0.3)
        assert sample(runtime, checkpoint)["error"]["code"] == ("tinker" if pause else "passing")
    assert runtime.get("/health").json()["pause"] == pause
    assert "message" in sample(runtime, checkpoint)
    assert runtime.get("/health").json()["pause"] is None


@pytest.mark.parametrize(
    ("family", "dtype"),
    [
        ("qwen3_5_moe", torch.bfloat16),
        ("qwen3_5", torch.float32),
        ("qwen3_moe", torch.float32),
        ("qwen3", torch.float32),
        ("llama", torch.float16),
    ],
)
def test_a_download_loads_and_merges_as_the_model_that_was_trained(runtime, sdk, checkpoint, tmp_path, family, dtype):
    folder, ids = tmp_path / "agent", torch.arange(24).view(2, 12)
    tiny_model(family).save_pretrained(folder / "base")
    trained, untrained = (AutoModelForCausalLM.from_pretrained(folder / "base", dtype="float32") for _ in range(2))
    sdk.exported = train_as_tinker(trained, dtype)
    assert not torch.allclose(untrained(ids).logits, trained(ids).logits, atol=0.1)

    for name, data in download(runtime, checkpoint).items():
        (folder / name).write_bytes(data)
    torch.testing.assert_close(PeftModel.from_pretrained(untrained, folder)(ids).logits, trained(ids).logits)

    merged(AutoModelForCausalLM.from_pretrained(folder / "base"), folder).save_pretrained(folder / "merged")
    torch.testing.assert_close(AutoModelForCausalLM.from_pretrained(folder / "merged")(ids).logits, trained(ids).logits)


def test_an_adapter_of_an_unknown_family_is_kept_whole_and_is_not_passed_off_as_pefts(runtime, sdk, checkpoint):
    tensors = {f"base_model.model.model.layers.0.mixer.x_proj.lora_{side}.weight": torch.ones(2, 2) for side in "AB"}
    sdk.exported = {"adapter_config.json": b'{"r": 2, "lora_alpha": 2}', "adapter_model.safetensors": save(tensors)}
    [(name, archive)] = download(runtime, checkpoint).items()
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        assert (name, {each.name: tar.extractfile(each).read() for each in tar}) == (
            "unconverted-adapter.tar",
            sdk.exported,
        )


def test_imitation_is_a_mean_cross_entropy_on_the_agents_own_tokens(runtime, sdk, checkpoint, base):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ana"}]
    body = {"demonstrations": [{"messages": messages, "tools": []}], "learningRate": 1, "thinking": False}
    body |= {"checkpoint": checkpoint, "maxContextTokens": 100, "isLast": True}
    imitated = runtime.post("/policy/imitate", json=body).json()
    [(name, [datum])] = sdk.batches
    prompt, reply = base.chat.prompt_ids(messages[:1], []), base.chat.reply_ids(messages[1])
    assert (name, datum.model_input, imitated["inputTokens"]) == ("cross_entropy", prompt + reply[:-1], len(prompt) + 2)
    assert {key: tensor.data for key, tensor in datum.loss_fn_inputs.items()} == {
        "target_tokens": prompt[1:] + reply,
        "weights": [0.0] * (len(prompt) - 1) + [0.5, 0.5],
    }
    assert steps_in(runtime, sdk, imitated["checkpoint"]) == (1, 1)
