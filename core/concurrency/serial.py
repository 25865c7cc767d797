"""Runs blocking calls in order, for callers that must not block."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future

from bootmedic.core.concurrency import spawn

_IDLE_SECONDS = 0.5


class SerialWorker:
    """Like an executor of one thread, but that thread ends when idle and never delays quitting."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._changed = threading.Condition()
        self._jobs: deque[tuple[Callable[[], object], Future[None]]] = deque()
        self._running = False

    def submit(self, work: Callable[[], object]) -> Future[None]:
        future: Future[None] = Future()
        with self._changed:
            self._jobs.append((work, future))
            self._changed.notify()
            if not self._running:
                spawn(self._run, self._name)
                self._running = True
        return future

    def _run(self) -> None:
        while True:
            with self._changed:
                if not self._changed.wait_for(lambda: self._jobs, _IDLE_SECONDS):
                    self._running = False
                    return
                work, future = self._jobs.popleft()
            try:
                work()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(None)
