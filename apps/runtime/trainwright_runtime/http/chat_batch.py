"""Many chat requests in one. Each is answered by a JSON line as soon as it ends, so none waits for the slowest."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable

from fastapi import Request

from ..errors import TransientError
from ..schemas import ChatRequest, Json
from .attended import while_connected
from .service import refusal_of


async def answer_each(
    http: Request, requests: list[ChatRequest], complete: Callable[[ChatRequest], Awaitable[Json]]
) -> AsyncIterator[str]:
    lines: asyncio.Queue[str] = asyncio.Queue()

    async def answer(index: int, request: ChatRequest) -> None:
        try:
            status, body = 200, await complete(request)
        except Exception as error:
            status, body = refusal_of(error)
            if status == 500:
                logging.exception("A chat request failed")
        lines.put_nowait(f"{json.dumps({'index': index, 'status': status, 'body': body})}\n")

    tasks = [asyncio.create_task(answer(*each)) for each in enumerate(requests)]
    unanswered = len(tasks)
    try:
        while unanswered:
            # Those that end together are written together, so that their next turns come as one batch too.
            ended = [await while_connected(http, lines.get()), *(lines.get_nowait() for _ in range(lines.qsize()))]
            unanswered -= len(ended)
            yield "".join(ended)
    except TransientError:
        # The caller has left, so there is nobody to tell.
        return
    finally:
        for task in tasks:
            task.cancel()
