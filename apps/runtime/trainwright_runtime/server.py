"""The HTTP edge: validate, call, reply."""

import asyncio
import json
import secrets
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse

from . import policy
from .errors import DivergedError, RefusedError
from .inference import Inference
from .jobs import JobSlot
from .schemas import CallsReply, ChatRequest, JobSpec, NewCheckpoint, SampleRequest, UpdateRequest
from .weights import WeightStore


def create_app(weights: WeightStore, token: str) -> FastAPI:
    async def authorize(authorization: Annotated[str, Header()] = "") -> None:
        if not secrets.compare_digest(authorization.encode(), f"Bearer {token}".encode()):
            raise RefusedError("unauthorized", "The runtime refused this token. Check RUNTIME_TOKEN.", 401)

    app = FastAPI(dependencies=[Depends(authorize)], openapi_url=None)
    inference = Inference(weights)
    slot = JobSlot(weights)

    @app.exception_handler(RefusedError)
    async def refused(_: Request, error: RefusedError) -> Response:
        return _error(error.status, error.code, str(error))

    @app.exception_handler(DivergedError)
    async def diverged(_: Request, error: DivergedError) -> Response:
        return _error(400, "diverged", str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        problems = (f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}" for e in error.errors())
        return _error(400, "bad_request", "; ".join(problems))

    @app.get("/health")
    async def health() -> Response:
        return _json({"device": str(weights.library.device)})

    @app.get("/models/{name:path}")
    def describe_model(name: str) -> Response:
        return _json({"revision": weights.library.get(name).revision})

    @app.post("/weights")
    async def upload_weights(request: Request) -> Response:
        return _json({"digest": await asyncio.to_thread(weights.blobs.put, await request.body())})

    @app.get("/weights/{digest}")
    def download_weights(digest: str) -> Response:
        return FileResponse(weights.blobs.path(digest))

    @app.post("/v1/chat/completions")
    async def complete(request: ChatRequest) -> Response:
        return _json(await inference.complete(request))

    @app.put("/jobs/{job_id}")
    async def start_job(job_id: str, spec: JobSpec) -> Response:
        slot.start(job_id, spec)
        return _json({})

    @app.get("/jobs/{job_id}/events")
    def job_events(job_id: str, after: int = 0, wait: Annotated[float, Query(ge=0, le=30)] = 0) -> Response:
        return _json({"events": slot.get(job_id).events_after(after, wait)})

    @app.put("/jobs/{job_id}/replies/{number}")
    async def answer_job(job_id: str, number: int, reply: CallsReply) -> Response:
        slot.get(job_id).answer(number, reply)
        return _json({})

    @app.delete("/jobs/{job_id}")
    async def remove_job(job_id: str) -> Response:
        slot.remove(job_id)
        return _json({})

    @app.post("/policy/checkpoints")
    def create_checkpoint(request: NewCheckpoint) -> Response:
        return _json({"checkpoint": policy.create_checkpoint(weights, request)})

    @app.post("/policy/sample")
    async def sample(request: SampleRequest) -> Response:
        return _json(await inference.sample_policy(request))

    @app.get("/policy/drafts/{turn_id}")
    async def draft(turn_id: str) -> Response:
        return _json({"message": inference.draft(turn_id)})

    @app.post("/policy/update")
    def update(request: UpdateRequest) -> Response:
        return _json(policy.update(weights, request))

    return app


def _json(value: Any, status: int = 200) -> Response:
    # Escaped to ASCII, because model output can hold lone surrogates that UTF-8 cannot carry.
    return Response(json.dumps(value), status, media_type="application/json")


def _error(status: int, code: str, message: str) -> Response:
    return _json({"error": {"code": code, "message": message}}, status)
