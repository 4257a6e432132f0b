import copy
import random

import pytest
from lookup_job import SYSTEM_PROMPT, TOOLS, Environment, job_spec, play, run_job

from trainwright_runtime.errors import JobCrashError
from trainwright_runtime.models.chat import ChatFormat
from trainwright_runtime.models.layers import checked_by
from trainwright_runtime.sampling.drafter import NgramDrafter
from trainwright_runtime.sampling.row import Row
from trainwright_runtime.sampling.sampler import Sampler


def test_trained_ids_are_the_sampled_ids_and_each_turn_extends_the_last(base, monkeypatch):
    turns = {}
    sample = Sampler.turn

    def recorded(sampler, rows):
        contexts = [list(row.token_ids) for row in rows]
        replies = sample(sampler, rows)
        for row, context, reply in zip(rows, contexts, replies, strict=True):
            turns.setdefault(row, []).append((context, list(reply)))
        return replies

    monkeypatch.setattr(Sampler, "turn", recorded)
    rollouts = play(base, job_spec({"temperature": 2.0}, groups_per_step=8))

    for row in (rollout.row for rollout in rollouts):
        for context, reply in turns[row]:
            assert row.token_ids[: len(context) + len(reply)] == context + reply
        trained = [token for token, logprob in zip(row.token_ids, row.logprobs, strict=True) if logprob is not None]
        assert trained == [token for _, reply in turns[row] for token in reply]

    # Otherwise a trainer that tokenised the text again would pass too.
    tokenizer = base.chat.tokenizer
    long = [rollout.row.token_ids for rollout in rollouts if len(turns[rollout.row]) > 1]
    assert any(tokenizer.encode(tokenizer.decode(ids), add_special_tokens=False) != ids for ids in long)


@pytest.mark.parametrize(("max_turns", "roles", "is_cut_off"), [(6, "suauaua", False), (2, "suauau", True)])
def test_an_environment_that_talks_back_gets_each_reply_until_it_ends_or_turns_run_out(
    base, monkeypatch, max_turns, roles, is_cut_off
):
    scored = []

    def answer(_, call):
        if call["op"] == "respond":
            state = call["state"] + "!"
            return {"outputs": [None if state == "{}!!!" else "Ana"], "state": state}
        return "Ben" if call["op"] == "prompt" else scored.append(call) or 0

    monkeypatch.setattr(Environment, "answer", answer)
    reply = base.chat.reply_ids({"role": "assistant", "content": "Gus"})
    monkeypatch.setattr(Sampler, "turn", lambda _, rows: [row.give(reply) or reply for row in rows])
    spec = job_spec(max_turns=max_turns, groups_per_step=1)
    rollouts = play(base, spec.model_copy(update={"talks": True}))
    assert {"".join(message["role"][0] for message in call["messages"]) for call in scored} == {roles}
    assert {(call["state"], "cut_off" in call["messages"][-1]) for call in scored} == {
        ("{}!!" + "!" * (not is_cut_off), is_cut_off)
    }
    assert "Ana" in base.chat.tokenizer.decode(rollouts[0].row.token_ids)


def test_a_conversation_reads_as_its_template_would_render_it(base):
    rollout = max(play(base, job_spec({"temperature": 0.5})), key=lambda each: len(each.messages))
    tokenizer = base.chat.tokenizer
    assert len(rollout.messages) > 4
    assert tokenizer.decode(rollout.row.token_ids) == tokenizer.apply_chat_template(
        rollout.messages, tools=TOOLS, tokenize=False
    )


def test_a_template_that_rewrites_earlier_turns_adds_only_the_new_messages(base):
    tokenizer = copy.deepcopy(base.chat.tokenizer)
    # As Qwen3's does: the last reply is rendered with a thinking block, which it loses once a message follows.
    tokenizer.chat_template = (
        "{{ tools }}{% for m in messages %}<|{{ m.role }}|>"
        "{% if m.role == 'assistant' and loop.last %}<think></think>{% endif %}"
        "{{ m.content }}<|end|>;{% endfor %}<|assistant|>"
    )
    chat = ChatFormat(tokenizer, base.chat.stop_ids)
    new = [{"role": "user", "content": "Again"}]
    after_stop = chat.continuation_ids(tokenizer.eos_token_id, new)
    after_cut = chat.continuation_ids(tokenizer.encode("Ana")[0], new)
    assert tokenizer.decode(after_stop) == ";<|user|>Again<|end|>;<|assistant|>"
    assert after_cut == [tokenizer.eos_token_id, *after_stop]


def test_a_rows_tokens_do_not_depend_on_who_shares_its_batch(base):
    def rows():
        for seed, question in enumerate(["Who is Ana's boss?", "Who is Ben's friend's doctor's coach?", "Hello"]):
            row = Row(random.Random(seed), 1.5, 24, 256)
            messages = [{"role": "system", "content": SYSTEM_PROMPT}, {"role": "user", "content": question}]
            row.give(base.chat.prompt_ids(messages, TOOLS))
            yield row

    alone = [Sampler(base.model, base.chat.stop_ids).turn([row])[0] for row in rows()]
    assert Sampler(base.model, base.chat.stop_ids).turn(list(rows())) == alone


class WildDrafter(NgramDrafter):
    """Often right at first, and then wrong."""

    def draft(self, token_ids, most):
        return [*super().draft(token_ids, most), 5, 6, 7][:most]


@pytest.mark.parametrize("kind", [NgramDrafter, WildDrafter])
@pytest.mark.parametrize("limits", [{}, {"max_tokens": 5}, {"max_context_tokens": 40}], ids=str)
def test_drafts_change_no_token_and_no_logprob(base, kind, limits):
    spec, drafter = job_spec({"temperature": 1.5}, **limits), kind()
    play(base, job_spec(seed=1), drafter=drafter)
    for plain, drafted in zip(play(base, spec), play(base, spec, drafter=drafter), strict=True):
        assert drafted.row.token_ids == plain.row.token_ids
        assert drafted.row.logprobs == pytest.approx(plain.row.logprobs, abs=1e-4)


def test_drafts_save_passes(base):
    def passes(drafter):
        seen = []
        with checked_by(lambda: seen.append(1)):
            play(base, job_spec({"temperature": 0.5}), drafter=drafter)
        return len(seen)

    drafter = NgramDrafter()
    passes(drafter)
    assert passes(drafter) < 0.7 * passes(None)


@pytest.mark.parametrize("limit", [{"max_turns": 1}, {"max_tokens": 2}])
def test_a_rollout_that_meets_a_limit_is_marked_as_truncated(base, limit):
    rollouts = play(base, job_spec({"temperature": 0.1}, **limit))
    assert {(rollout.truncated, len(rollout.messages)) for rollout in rollouts} == {(True, 3)}


def test_no_rollout_outgrows_the_context(base):
    limit = min(len(rollout.row.token_ids) for rollout in play(base, job_spec())) - 1
    rollouts = play(base, job_spec(max_context_tokens=limit))
    assert all(rollout.truncated and len(rollout.row.token_ids) <= limit for rollout in rollouts)


def test_a_prompt_that_fills_the_context_crashes_the_job(base):
    with pytest.raises(JobCrashError, match=r"The prompt of example 0 is \d+ tokens; the limit is 4"):
        play(base, job_spec(max_context_tokens=4))


@pytest.mark.parametrize(
    ("limit", "role"), [({"max_turns": 1}, "assistant"), ({"max_tokens": 2}, "assistant"), ({}, None)], ids=str
)
def test_the_reward_sees_cut_off_on_the_last_message_alone(base, limit, role):
    scored = []
    run_job(base, job_spec({"temperature": 0.1}, steps=1, **limit), lambda messages: scored.append(messages) or 0.0)
    marked = {tuple((i - len(each), m["role"]) for i, m in enumerate(each) if m.get("cut_off")) for each in scored}
    assert marked == {((-1, role),) if role else ()}


def test_a_rollout_with_no_room_for_its_tools_result_is_cut_off_there(base):
    [first, *_] = play(base, job_spec({"temperature": 0.1}, max_turns=1, groups_per_step=1))
    spec = job_spec({"temperature": 0.1}, groups_per_step=1, max_context_tokens=len(first.row.token_ids) + 1)
    last = play(base, spec)[0].messages_to_score()[-1]
    assert (last["role"], last["cut_off"]) == ("tool", True)
