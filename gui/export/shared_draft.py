"""Shares a draft between background tasks."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bootmedic.core.errors import Cancelled
from bootmedic.core.export.draft import Draft
from bootmedic.core.model.bundle import HostProgress


class SharedDraft:
    """A draft that its first user makes, and that closes once it has ended and is unused."""

    def __init__(self, make: Callable[[], Draft]) -> None:
        self._make = make
        self._draft: Draft | None = None
        self._lock = threading.Lock()
        self._users = 0
        self._ended = False

    @property
    def draft(self) -> Draft:
        assert self._draft
        return self._draft

    def progress(self) -> dict[str, HostProgress]:
        draft = self._draft
        return draft.progress() if draft else {}

    @contextmanager
    def in_use(self) -> Iterator[Draft]:
        with self._lock:
            if self._ended:
                raise Cancelled
            self._users += 1
        try:
            self._draft = self._draft or self._make()
            yield self._draft
        finally:
            with self._lock:
                self._users -= 1
            self._close_if_over()

    def end(self) -> None:
        """Close the draft as soon as it is unused, without waiting.

        The caller cancels its users.
        """
        with self._lock:
            self._ended = True
        self._close_if_over()

    def _close_if_over(self) -> None:
        with self._lock:
            if not self._ended or self._users:
                return
            draft, self._draft = self._draft, None
        if draft:
            draft.close()
