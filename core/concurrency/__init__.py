"""Provides cancellation and background threads.

A blocked thread cannot be killed, so whoever blocks registers the call that wakes it.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any, TypeVar

from bootmedic.core.errors import Cancelled

T = TypeVar("T")


class CancelToken:
    """Tells running work to stop, and wakes whatever it is blocked on."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._lock = threading.Lock()
        self._wakers: dict[object, Callable[[], object]] = {}

    @property
    def cancelled(self) -> bool:
        return self._event.is_set()

    def cancel(self) -> None:
        with self._lock:
            self._event.set()
            wakers, self._wakers = self._wakers, {}
        for wake in wakers.values():
            wake()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        if self._event.wait(max(seconds, 0)):
            raise Cancelled

    @contextmanager
    def on_cancel(self, wake: Callable[[], object]) -> Iterator[None]:
        """Call `wake` if the token is cancelled while the block runs."""
        key = object()
        with self._lock:
            already = self.cancelled
            self._wakers[key] = wake
        try:
            if already:
                wake()
            yield
        finally:
            with self._lock:
                self._wakers.pop(key, None)

    @contextmanager
    def scope(self) -> Iterator[CancelToken]:
        """Yield a token that is cancelled with this one, or when the block ends."""
        child = CancelToken()
        with self.on_cancel(child.cancel):
            try:
                yield child
            finally:
                child.cancel()

    def wait(self, future: Future[T], timeout: float | None = None) -> T:
        """Return the future's result. Raises Cancelled, or TimeoutError after `timeout`."""
        woken = threading.Event()
        future.add_done_callback(lambda _: woken.set())
        with self.on_cancel(woken.set):
            woken.wait(timeout)
        self.check()
        return future.result(0)

    def wait_any(self, futures: Iterable[Future[Any]], timeout: float | None = None) -> None:
        """Wait until one of the futures is done, or for `timeout`. Raises Cancelled."""
        woken: Future[None] = Future()

        def wake() -> None:
            with suppress(InvalidStateError):  # by two who cancel at once
                woken.set_result(None)

        with self.on_cancel(wake):
            wait([woken, *futures], timeout, FIRST_COMPLETED)
        self.check()


def spawn(work: Callable[[], T], name: str) -> Future[T]:
    """Run the work on a daemon thread, so that a stuck system call never delays quitting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            result = work()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(result)

    threading.Thread(target=copy_context().run, args=[run], name=name, daemon=True).start()
    return future
