from dataclasses import replace

import pytest
import torch
from lookup_job import SYSTEM_PROMPT, TOOLS, flat, logprob_gaps

from trainwright_runtime.models.tree_attention import TreePass
from trainwright_runtime.models.weights import Trained
from trainwright_runtime.sampling.drafter import NgramDrafter
from trainwright_runtime.sampling.sampler import Sampler
from trainwright_runtime.schemas import Trajectory
from trainwright_runtime.training.gradients import GradientStats

LORA = {"rank": 4, "alpha": 32, "targetModules": ["lm_head", "q_proj"]}
OPENING = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": "Who is Ana's boss's friend?"}]
TOOL_RESULT = [{"role": "tool", "tool_call_id": "call", "content": "Ben"}]


def create(client, lora=LORA):
    return client.post("/policy/checkpoints", json={"baseModel": "nano-agent", "lora": lora, "seed": 1}).json()


@pytest.fixture
def checkpoint(client):
    return create(client)["checkpoint"]


def sample(client, checkpoint, prior, messages, temperature=1.0, **extra):
    body = {"checkpoint": checkpoint, "priorTokenIds": prior, "newMessages": messages, "tools": TOOLS, "seed": 0}
    limits = {"temperature": temperature, "maxTokens": 16, "maxContextTokens": 768}
    return client.post("/policy/sample", json=body | limits | extra).json()


def play_episode(client, checkpoint, temperature=1.0, advantage=1.0):
    ids, logprobs = [], []
    for messages in (OPENING, TOOL_RESULT, TOOL_RESULT):
        tokens = sample(client, checkpoint, ids, messages, temperature)["tokens"]
        ids += tokens["givenIds"] + tokens["sampledIds"]
        logprobs += [None] * len(tokens["givenIds"]) + tokens["logprobs"]
    return {"tokenIds": ids, "logprobs": logprobs, "advantage": advantage}


def update(client, checkpoint, episodes, **settings):
    body = {"checkpoint": checkpoint, "trajectories": episodes, "loss": "ppo", "learningRate": 1e-4, "temperature": 1}
    return client.post("/policy/update", json=body | settings).json()


def log_ratios(weights, checkpoint, episode, temperature=1.0):
    return logprob_gaps(weights.load(checkpoint).model, [Trajectory(**episode)], temperature)


@pytest.mark.parametrize("temperature", [1.0, 0.6])
def test_the_ratio_is_1_on_a_checkpoints_first_update(client, weights, checkpoint, temperature):
    # Trained once, so that the adapter is no longer all zeros.
    trained = update(client, checkpoint, [play_episode(client, checkpoint)], learningRate=1e-2)["checkpoint"]
    episode = play_episode(client, trained, temperature)
    assert log_ratios(weights, trained, episode, temperature).abs().max() < 1e-3
    assert update(client, trained, [episode], temperature=temperature)["metrics"]["kl"] < 1e-6
    assert update(client, checkpoint, [episode], temperature=temperature)["metrics"]["kl"] > 1e-4


@pytest.mark.parametrize("loss", ["importance_sampling", "ppo"])
@pytest.mark.parametrize("advantage", [1.0, -1.0])
def test_an_episode_becomes_likelier_or_not_as_its_advantage_says(client, weights, checkpoint, loss, advantage):
    episode = play_episode(client, checkpoint, advantage=advantage)
    updated = update(client, checkpoint, [episode], loss=loss)["checkpoint"]
    assert log_ratios(weights, updated, episode).sum() * advantage > 1e-2


def moment_norm(weights, checkpoint):
    """After one step, Adam's first moment is a tenth of the gradient that it was given."""
    moments = [tensor for name, tensor in weights.tensors(checkpoint, "optimizer/").items() if name.endswith("exp_avg")]
    return 10 * flat(moments).norm().item()


def test_the_mean_gradient_is_clipped_and_its_norm_is_reported_as_it_was(client, weights, checkpoint):
    episodes = [play_episode(client, checkpoint)]
    free = update(client, checkpoint, episodes)
    norm, tokens = free["metrics"]["gradNorm"], free["metrics"]["tokens"]
    clipped, loose = (update(client, checkpoint, episodes, maxGradNorm=share * norm / tokens) for share in (0.25, 2))
    assert moment_norm(weights, clipped["checkpoint"]) == pytest.approx(norm / 4, rel=1e-3)
    assert (clipped["metrics"], loose) == (free["metrics"], free)


@pytest.mark.parametrize(("loss", "advantage"), [("importance_sampling", 1), ("ppo", -1)])
def test_a_stale_token_counts_for_no_more_than_the_cap(client, checkpoint, loss, advantage):
    fresh = play_episode(client, checkpoint, advantage=advantage)
    stale = fresh | {"logprobs": [None if p is None else p - 15 for p in fresh["logprobs"]]}
    usual, capped, free = (
        update(client, checkpoint, [episode], loss=loss, maxRatio=cap)["metrics"]
        for episode, cap in ((fresh, 4), (stale, 4), (stale, 0))
    )
    assert (usual["cappedShare"], capped["cappedShare"]) == (0, 1)
    assert capped["gradNorm"] == pytest.approx(4 * usual["gradNorm"], rel=1e-2)
    assert free["gradNorm"] > 1e6 * usual["gradNorm"]


def test_a_kl_penalty_is_nothing_at_the_reference_and_pulls_even_a_tied_group_back(client, checkpoint):
    penalty = {"reference": checkpoint, "klPenalty": 1}
    at_rest = update(client, checkpoint, [play_episode(client, checkpoint, advantage=0)], **penalty)["metrics"]
    assert (at_rest["referenceKl"], at_rest["gradNorm"]) == (0, 0)

    latest = update(client, checkpoint, [play_episode(client, checkpoint)], learningRate=1e-2)["checkpoint"]
    tied, distances = [play_episode(client, latest, advantage=0)], []
    for _ in range(12):
        result = update(client, latest, tied, learningRate=1e-3, **penalty | {"klPenalty": 100})
        latest = result["checkpoint"]
        distances.append(result["metrics"]["referenceKl"])
    assert 0 < distances[-1] < distances[0] / 2


def test_a_repeated_update_gives_the_same_checkpoint(client, checkpoint):
    episodes = [play_episode(client, checkpoint)]
    assert update(client, checkpoint, episodes) == update(client, checkpoint, episodes)


def test_a_checkpoint_carries_the_optimizers_state(client, weights, checkpoint):
    first = update(client, checkpoint, [play_episode(client, checkpoint)])["checkpoint"]
    stripped = weights.save(weights.load(first))
    episodes = [play_episode(client, first, advantage=-1)]
    warm, cold = (weights.load(update(client, each, episodes)["checkpoint"]).model for each in (first, stripped))
    assert not torch.equal(flat(warm.parameters()), flat(cold.parameters()))


def test_a_batch_with_no_signal_gives_back_the_same_checkpoint(client, checkpoint):
    first = update(client, checkpoint, [play_episode(client, checkpoint)])["checkpoint"]
    assert update(client, first, [play_episode(client, first, advantage=0)])["checkpoint"] == first


@pytest.mark.parametrize("key", ["topP", "topK"])
def test_sampling_that_would_bias_the_ratio_is_refused(client, checkpoint, key):
    assert key in sample(client, checkpoint, [], OPENING, **{key: 1})["error"]["message"]


def test_logprobs_that_do_not_line_up_with_the_ids_are_refused(client, checkpoint):
    episode = {"tokenIds": [1, 2, 3], "logprobs": [None, -1.0], "advantage": 1}
    assert "differ in length" in update(client, checkpoint, [episode])["error"]["message"]


def test_an_adapter_that_does_not_fit_is_refused(client):
    assert create(client, LORA | {"targetModules": ["nowhere"]})["error"]["code"] == "bad_lora"


def test_weights_for_another_revision_of_the_model_are_refused(client, weights, checkpoint):
    loaded = weights.load(checkpoint)
    older = replace(loaded.base, revision="older")
    digest = weights.save(Trained(older, loaded.lora, loaded.model))
    assert sample(client, digest, [], OPENING)["error"]["code"] == "revision_mismatch"


def test_a_turns_raw_text_is_its_tokens_decoded(client, weights, checkpoint):
    turn = sample(client, checkpoint, [], OPENING)
    tokenizer = weights.load(checkpoint).base.chat.tokenizer
    assert turn["raw"] == {
        "given": tokenizer.apply_chat_template(OPENING, tools=TOOLS, tokenize=False, add_generation_prompt=True),
        "written": tokenizer.decode(turn["tokens"]["sampledIds"]),
    }


def test_a_turn_can_be_read_while_it_is_sampled(client, checkpoint, monkeypatch):
    drafts = []
    step = Sampler.step

    def looking(*arguments):
        drafts.append(client.get("/policy/drafts/turn").json()["message"])
        return step(*arguments)

    monkeypatch.setattr(Sampler, "step", looking)
    shorter = sample(client, checkpoint, [], OPENING, maxTokens=2)["message"]
    assert drafts == [None, None]
    # With no draft, each pass adds one token.
    monkeypatch.setattr(NgramDrafter, "draft", lambda *_: [])
    sample(client, checkpoint, [], OPENING, maxTokens=3, turnId="turn")
    assert drafts[-1] == shorter
    assert client.get("/policy/drafts/turn").json() == {"message": None}


def test_a_metric_that_is_not_finite_is_reported_as_missing():
    stats = GradientStats(tokens=1, loss=float("inf"), kl=float("nan"), entropy=0.5)
    assert stats.to_json() == {"tokens": 1, "loss": None, "kl": None, "entropy": 0.5, "gradNorm": None}


def test_the_agents_cache_is_kept_between_its_turns(client, checkpoint, monkeypatch):
    first = sample(client, checkpoint, [], OPENING)["tokens"]
    passes, inputs = [], TreePass.inputs
    monkeypatch.setattr(TreePass, "inputs", lambda self, tree: (passes.append(len(self.slots)), inputs(self, tree))[1])
    second = sample(client, checkpoint, first["givenIds"] + first["sampledIds"], TOOL_RESULT, maxTokens=1)["tokens"]
    # The first turn's last token was drawn, and never read.
    assert passes == [1 + len(second["givenIds"])]


DEMONSTRATION = {"messages": [*OPENING, {"role": "assistant", "content": "Gus"}], "tools": TOOLS}


def imitate(client, checkpoint, **settings):
    body = {"checkpoint": checkpoint, "demonstrations": [DEMONSTRATION], "learningRate": 1e-2, "thinking": False}
    return client.post("/policy/imitate", json=body | {"maxContextTokens": 768, "isLast": False} | settings).json()


def test_imitation_teaches_the_demonstration_and_leaves_grpo_a_fresh_optimizer(client, weights, checkpoint):
    for step in range(30):
        checkpoint = imitate(client, checkpoint, isLast=step == 29)["checkpoint"]
    assert sample(client, checkpoint, [], OPENING, temperature=0.1)["message"]["content"] == "Gus"
    assert weights.save(weights.load(checkpoint)) == checkpoint


def test_imitation_is_refused_if_the_context_ends_before_the_agents_first_turn(client, checkpoint):
    assert (
        "fills the agent's context of 4 tokens" in imitate(client, checkpoint, maxContextTokens=4)["error"]["message"]
    )
