"""Takes the environment's calls from prime-rl's processes, and hands them over in batches for the worker."""

import json
import queue
import secrets
import threading
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ..schemas import Json

Waiting = tuple[Json, Future[Any]]


class Server(ThreadingHTTPServer):
    # A whole batch of rollouts calls at once.
    request_queue_size = 1024


class Relay:
    def __init__(self, job: Json) -> None:
        self._waiting: queue.SimpleQueue[Waiting] = queue.SimpleQueue()
        self._taken: list[Waiting] = []
        waiting, path = self._waiting, f"/{secrets.token_hex(16)}"

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                if not secrets.compare_digest(self.path.encode(), path.encode()):
                    return self.send_error(404)
                call = json.loads(self.rfile.read(int(self.headers["content-length"])))
                result: Future[Any] = Future()
                if call["op"] == "job":
                    result.set_result(job)
                else:
                    waiting.put((call, result))
                if result.exception():
                    return self.send_error(410)
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps(result.result()).encode())
                return None

            def log_message(self, *_: Any) -> None:
                pass

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}{path}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def take(self, wait_seconds: float) -> list[Json]:
        """The calls that await an answer."""
        try:
            self._taken.append(self._waiting.get(timeout=wait_seconds))
            while True:
                self._taken.append(self._waiting.get_nowait())
        except queue.Empty:
            return [call for call, _ in self._taken]

    def answer(self, results: list[Any]) -> None:
        for (_, future), result in zip(self._taken, results, strict=True):
            future.set_result(result)
        self._taken = []

    def close(self) -> None:
        self._server.shutdown()
        self.take(0)
        for _, future in self._taken:
            future.set_exception(EOFError())
        self._server.server_close()
