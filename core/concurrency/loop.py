"""Runs coroutines on one background thread, so that waiting costs no thread of its own."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from functools import partial
from typing import Any, TypeVar

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled

T = TypeVar("T")


class EventLoop:
    """An asyncio loop that any thread may give work to. Nothing that runs on it may block.

    Its thread starts with the first work, and so shares that caller's network namespace.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ready: Future[asyncio.AbstractEventLoop] = Future()
        self._closing: Future[None] = Future()
        self._ended: Future[None] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()  # asyncio holds them only weakly

    def start(
        self, work: Callable[[], Awaitable[T]], cancel: CancelToken, future: Future[T] | None = None
    ) -> Future[T]:
        """Start `work`. Cancelling the future stops it, unless `commit` was called on that.

        The token and `close` always stop it, and the future then raises Cancelled.
        """
        future = future or Future()
        with self._lock:
            if self._closing.done():
                future.set_exception(Cancelled())
            else:
                self._running().call_soon_threadsafe(self._begin, work, cancel, future)
        return future

    def run(self, work: Callable[[], Awaitable[T]], cancel: CancelToken) -> T:
        """Block until `work` has ended, and return its result. Raises Cancelled."""
        with cancel.scope() as scope:
            return self.start(work, scope).result()

    def close(self) -> None:
        """Cancel all work, and wait until it has cleaned up."""
        with self._lock:
            if not self._closing.done():
                self._closing.set_result(None)
        if self._ended:
            self._ended.result()

    def _running(self) -> asyncio.AbstractEventLoop:
        if not self._ready.done():
            self._ended = spawn(lambda: asyncio.run(self._serve()), "event loop")
            wait(list[Future[Any]]([self._ready, self._ended]), return_when=FIRST_COMPLETED)
            if self._ended.done():  # it found no free socket, for one
                ended, self._ended = self._ended, None
                ended.result()
        return self._ready.result()

    async def _serve(self) -> None:
        closed = Signal()
        self._closing.add_done_callback(lambda _: closed.set())
        self._ready.set_result(asyncio.get_running_loop())
        await closed.wait()

    def _begin(
        self, work: Callable[[], Awaitable[T]], cancel: CancelToken, future: Future[T]
    ) -> None:
        async def run() -> T:
            with cancel.on_cancel(stop):
                cancel.check()
                return await work()

        task = asyncio.create_task(run())
        stop = partial(_call_soon, task.get_loop(), task.cancel)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(partial(_settle, future))
        future.add_done_callback(lambda done: stop() if done.cancelled() else None)


class Signal(asyncio.Event):
    """An event that is made and awaited on the loop, and may be set from any thread."""

    def __init__(self) -> None:
        super().__init__()
        self._owner = asyncio.get_running_loop()

    def set(self) -> None:
        _call_soon(self._owner, super().set)


def commit(future: Future[Any]) -> None:
    """Make `future.cancel()` fail from now on. Raises Cancelled if it has succeeded already."""
    if future.cancelled() or not (future.running() or future.set_running_or_notify_cancel()):
        raise Cancelled


def run_once(work: Callable[[], Awaitable[T]], cancel: CancelToken) -> T:
    """Run `work` on a loop of its own. On the main thread, asyncio would take over the signals."""
    with closing(EventLoop()) as loop:
        return loop.run(work, cancel)


async def result_of(future: Future[T], timeout: float | None = None) -> T:
    """Await a future that others may share: giving up leaves it running. Raises TimeoutError."""
    if not future.done():
        done = Signal()
        future.add_done_callback(lambda _: done.set())
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await done.wait()
    return future.result(0)


async def in_thread(
    work: Callable[[CancelToken], T], name: str, discard: Callable[[T], object] = lambda _: None
) -> T:
    """Await blocking work. If the caller is cancelled, so is it, and a late result is discarded."""
    cancel = CancelToken()
    future = spawn(partial(work, cancel), name)
    try:
        return await result_of(future)
    except asyncio.CancelledError:
        cancel.cancel()
        future.add_done_callback(lambda done: done.exception() or discard(done.result()))
        raise


def _call_soon(loop: asyncio.AbstractEventLoop, call: Callable[[], object]) -> None:
    with suppress(RuntimeError):  # the loop has closed
        loop.call_soon_threadsafe(call)


def _settle(future: Future[T], task: asyncio.Task[T]) -> None:
    error = Cancelled() if task.cancelled() else task.exception()
    with suppress(Cancelled):
        commit(future)
        if error:
            future.set_exception(error)
        else:
            future.set_result(task.result())
