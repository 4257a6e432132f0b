"""How long this runtime has had something to compute, as against waiting for its worker."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Activity:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tasks = 0
        self._seconds = 0.0
        self._counted_at = time.monotonic()

    def busy_seconds(self, change: int = 0) -> float:
        with self._lock:
            now = time.monotonic()
            self._seconds += now - self._counted_at if self._tasks else 0
            self._tasks, self._counted_at = self._tasks + change, now
            return self._seconds

    @contextmanager
    def busy(self, change: int = 1) -> Iterator[None]:
        """With -1, a task that is under way stands aside for a while."""
        self.busy_seconds(change)
        try:
            yield
        finally:
            self.busy_seconds(-change)


ACTIVITY = Activity()
