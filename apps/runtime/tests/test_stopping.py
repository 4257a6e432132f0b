"""Work ends soon after nobody wants it."""

import asyncio
import json
import random

import pytest
from lookup_job import job_spec, play, trajectory

from trainwright_runtime.errors import TransientError
from trainwright_runtime.http.attended import WORK_HEADER, AttendedWork
from trainwright_runtime.http.chat_batch import answer_each
from trainwright_runtime.models.layers import checked_by
from trainwright_runtime.models.library import trainable_copy
from trainwright_runtime.models.weights import Trained
from trainwright_runtime.sampling.batching import Batcher
from trainwright_runtime.sampling.row import Row
from trainwright_runtime.sampling.sampler import Sampler
from trainwright_runtime.training.forward import predicting_states
from trainwright_runtime.work import CancelledError, Work


def test_a_backward_pass_stops_at_its_next_layer(base):
    model, work = trainable_copy(base, None), Work()
    with checked_by(work.check):
        states, *_ = predicting_states(model, [trajectory(play(base, job_spec())[0], 1)])
    work.is_cancelled = True
    with pytest.raises(CancelledError):
        states.sum().backward()
    assert model.get_input_embeddings().weight.grad is None


def test_a_cancelled_request_leaves_its_batch_and_the_rest_go_on(base, monkeypatch):
    monkeypatch.setattr(Sampler, "_goes_on", lambda _, row: row.turn_room > 0)
    rows = [Row(random.Random(seed), 1.0, 100, 256) for seed in range(2)]

    async def sample():
        batcher, trained = Batcher(), Trained(base, None, base.model)
        for row in rows:
            row.give([10, 11])
        leaving, staying = (asyncio.create_task(batcher.sample(trained, row)) for row in rows)
        while not rows[0].reply:
            await asyncio.sleep(0)
        leaving.cancel()
        await staying

    asyncio.run(sample())
    assert len(rows[0].reply) < 10
    assert len(rows[1].reply) == 100


def test_work_reports_its_progress_and_stops_when_its_caller_leaves():
    attended, endings = AttendedWork(), []

    class Caller:
        def __init__(self):
            self.headers = {WORK_HEADER: "a"}

        async def receive(self):
            while attended.progress("a") != {"done": 1, "total": 3}:
                await asyncio.sleep(0)
            return {"type": "http.disconnect"}

    def endless(work):
        work.report(1, 3)
        try:
            while True:
                work.check()
        except CancelledError:
            endings.append("stopped")

    with pytest.raises(TransientError, match="The caller left"):
        asyncio.run(attended.run(Caller(), endless))
    assert endings == ["stopped"]


def test_a_batch_gives_each_reply_as_it_ends_and_stops_the_rest_when_its_caller_leaves():
    has_left, stopped = asyncio.Event(), []

    class Caller:
        async def receive(self):
            await has_left.wait()
            return {"type": "http.disconnect"}

    async def complete(request):
        if request == "endless":
            try:
                await asyncio.Future()
            finally:
                stopped.append(request)
        return {"answer": 1 / request}

    async def read():
        lines = []
        async for chunk in answer_each(Caller(), ["endless", 2, 0], complete):
            lines += map(json.loads, chunk.splitlines())
            has_left.set()
        await asyncio.sleep(0)
        return lines, list(stopped)

    replies = [{"index": 1, "status": 200, "body": {"answer": 0.5}}, {"index": 2, "status": 500, "body": {}}]
    assert asyncio.run(read()) == (replies, ["endless"])
