"""Background work of which only the latest matters."""

import atexit
import threading
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, reason
from bootmedic.gui import background
from bootmedic.gui.logs.courtesy import CourteousCancel

T = TypeVar("T")

_QUIT_SECONDS = 0.5
_at_work: dict[threading.Thread, CancelToken] = {}


class Errand(QObject):
    """Starting one calls off the one before, and so does the owner's end."""

    failed = Signal(object)

    def __init__(self, owner: QObject, *, remote: bool = False) -> None:
        """Calling off `remote` work may close sockets, so that too is done in the background."""
        super().__init__(owner)
        running = self._running = list[CancelToken]()
        self._remote = remote
        self.destroyed.connect(lambda: _call_off(running, remote))

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(self, work: Callable[[CancelToken], T], done: Callable[[T], object]) -> None:
        self.stop()
        self._running.append(cancel := CourteousCancel())

        def attempt() -> T:
            _at_work[threading.current_thread()] = cancel
            try:
                return work(cancel)
            except OSError as error:
                cause = f"The log could not be read: {reason(error)}."
                raise BootmedicError(cause, "Check again.") from error
            finally:
                del _at_work[threading.current_thread()]

        def ended(result: object, handle: Callable[..., object]) -> None:
            if cancel in self._running:
                self._running.clear()
                handle(result)

        background.run(
            self, attempt, lambda result: ended(result, done), lambda e: ended(e, self.failed.emit)
        )

    def reporter(self, handle: Callable[[T], object]) -> Callable[[CancelToken, T], None]:
        """For news from the work while it runs. News from work that was called off is dropped."""

        def receive(news: tuple[CancelToken, T]) -> None:
            if news[0] in self._running:
                handle(news[1])

        post = background.on_gui_thread(self, receive)
        return lambda cancel, value: post((cancel, value))

    def stop(self) -> None:
        _call_off(self._running, self._remote)


def _call_off(running: list[CancelToken], remote: bool) -> None:
    if running and remote:
        spawn(running.pop().cancel, "call off")
    elif running:
        running.pop().cancel()


@atexit.register
def _end_all() -> None:
    """A thread that returns from RE2 while Python shuts down aborts the process."""
    at_work = _at_work.copy()
    for cancel in at_work.values():
        cancel.cancel()
    for thread in at_work:
        thread.join(_QUIT_SECONDS)
