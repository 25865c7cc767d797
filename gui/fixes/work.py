"""One piece of a fix's work at a time, off the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from bootmedic.core.case.case import Case
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, Cancelled
from bootmedic.gui import background

T = TypeVar("T")
Say = Callable[[str], object]
_PAUSE_SECONDS = 0.1


class FixWork(QObject):
    """Work that is interrupted is still waited for, since it may have changed something."""

    said = Signal(str)

    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        running = self._running = list[CancelToken]()
        self.destroyed.connect(lambda: _call_off(running))

    def start(
        self,
        work: Callable[[Say, CancelToken], T],
        done: Callable[[T], object],
        failed: Callable[[BootmedicError], object],
        interrupted: Callable[[], object],
    ) -> None:
        self.abandon()
        self._running.append(cancel := CancelToken())

        def hear(text: str) -> None:
            if cancel in self._running and not cancel.cancelled:
                self.said.emit(text)

        def finish(future: Future[Any]) -> None:
            if cancel not in self._running:
                return
            self._running.clear()
            error = future.exception()
            if error is None:
                done(future.result())
            elif isinstance(error, BootmedicError):
                failed(error)
            else:
                interrupted()
                if not isinstance(error, Cancelled):
                    raise error

        say = background.on_gui_thread(self, hear)
        future = spawn(lambda: work(say, cancel), "fix")
        future.add_done_callback(background.on_gui_thread(self, finish))

    def interrupt(self) -> None:
        _call_off(self._running)

    def abandon(self) -> None:
        """Interrupts, and nothing more is heard of it."""
        self.interrupt()
        self._running.clear()


def once_checked(
    case: Case, work: Callable[[Say, CancelToken], T]
) -> Callable[[Say, CancelToken], T]:
    """Half-way through a check the findings are incomplete, and no ground for a plan."""

    def wait_and_work(say: Say, cancel: CancelToken) -> T:
        while case.scheduler.pending:
            say("Waiting for the checks to finish…")
            cancel.sleep(_PAUSE_SECONDS)
        return work(say, cancel)

    return wait_and_work


def _call_off(running: list[CancelToken]) -> None:
    for cancel in running:
        spawn(cancel.cancel, "call off")  # it may close sockets
