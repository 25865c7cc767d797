"""Background work that the user can call off, alone or with everything else."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from PySide6.QtCore import QObject

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, Cancelled
from bootmedic.gui import background

T = TypeVar("T")


def call_off(cancel: CancelToken) -> None:
    """Cancelling closes sockets, which may block."""
    spawn(cancel.cancel, "cancel")


def start(
    owner: QObject,
    lifetime: CancelToken,
    work: Callable[[CancelToken], T],
    done: Callable[[T], object],
    failed: Callable[[BootmedicError], object],
    cancelled: Callable[[], object] = lambda: None,
) -> CancelToken:
    """Returns the work's own token, which `lifetime` cancels too."""
    cancel = CancelToken()

    def run() -> list[T]:
        with lifetime.on_cancel(cancel.cancel), suppress(Cancelled):
            return [work(cancel)]
        return []

    background.run(owner, run, lambda results: done(*results) if results else cancelled(), failed)
    return cancel
