"""Runs work off the GUI thread, and brings its results back."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, Cancelled, reason
from bootmedic.gui.gil_yield import YieldingToken

T = TypeVar("T")


class _Mailbox(QObject):
    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, call: Callable[[], None]) -> None:
        call()


_mailbox = cache(_Mailbox)


def on_gui_thread(owner: QObject, handle: Callable[[T], object]) -> Callable[[T], None]:
    """Return a callback for any thread. What arrives after `owner` is gone is dropped."""
    mailbox = _mailbox()

    def post(value: T) -> None:
        if isValid(mailbox):
            mailbox.posted.emit(lambda: isValid(owner) and handle(value))

    return post


def run(
    owner: QObject,
    work: Callable[[], T],
    done: Callable[[T], object] | None = None,
    failed: Callable[[BootmedicError], object] | None = None,
) -> None:
    """Run work that needs no cancelling. An unhandled error reaches `sys.excepthook`."""
    finish: Callable[[Future[T]], None] = partial(_report, done=done, failed=failed)
    spawn(work, "window work").add_done_callback(on_gui_thread(owner, finish))


class Task(QObject):
    """Runs cancellable work, of which only the latest matters.

    Starting work stops the work before it, and so does the end of the owner.
    """

    failed = Signal(object)  # with a BootmedicError that `start` was given no handler for

    def __init__(self, owner: QObject, *, reads: str = "") -> None:
        """`reads` is for work that reads files, and names them in the message for an OSError.

        Such work also yields to the GUI thread.
        """
        super().__init__(owner)
        self.interrupted = False
        self._reads = reads
        running = self._running = list[CancelToken]()
        self.destroyed.connect(lambda: _cancel(running))

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(
        self,
        work: Callable[[CancelToken], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[BootmedicError], object] | None = None,
        aborted: Callable[[], object] | None = None,
    ) -> None:
        """Start the work. `aborted` is called if it is cancelled or has an internal error."""
        self.stop()
        self.interrupted = False
        self._running.append(cancel := YieldingToken() if self._reads else CancelToken())

        def attempt() -> T:
            try:
                return work(cancel)
            except OSError as error:
                if not self._reads:
                    raise
                cause = f"{self._reads} could not be read: {reason(error)}."
                raise BootmedicError(cause, "Check again.") from error

        def finish(future: Future[T]) -> None:
            error = future.exception()
            unexpected = error is not None and not isinstance(error, BootmedicError)
            if cancel in self._running:
                self._running.clear()
                if aborted and unexpected:
                    aborted()
                _report(future, done, failed or self.failed.emit)
            elif unexpected:
                _report(future, None, None)

        spawn(attempt, "window task").add_done_callback(on_gui_thread(self, finish))

    def reporter(self, handle: Callable[[T], object]) -> Callable[[CancelToken, T], None]:
        """Return a callback for progress. That of stopped or interrupted work is dropped."""

        def receive(news: tuple[CancelToken, T]) -> None:
            if news[0] in self._running and not self.interrupted:
                handle(news[1])

        post = on_gui_thread(self, receive)
        return lambda cancel, value: post((cancel, value))

    def interrupt(self) -> None:
        """Cancel the work, but still report how it ends: it may have changed something."""
        self.interrupted = True
        _cancel(self._running)

    def stop(self) -> None:
        """Cancel the work, and drop its result."""
        _cancel(self._running)
        self._running.clear()


def _report(
    future: Future[T],
    done: Callable[[T], object] | None,
    failed: Callable[[BootmedicError], object] | None,
) -> None:
    error = future.exception()
    if failed and isinstance(error, BootmedicError):
        failed(error)
    elif not isinstance(error, Cancelled):
        result = future.result()
        if done:
            done(result)


def _cancel(running: list[CancelToken]) -> None:
    for token in running:
        spawn(token.cancel, "cancel")  # it may close sockets, which can block
