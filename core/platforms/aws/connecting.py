"""Limits the time to connect as a whole.

The SDK allows its timeout for each of an endpoint's addresses, and any time for the name lookup.
It first reads a request's body when it has a connection, and that is the sign used here.
"""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_timer: ContextVar[threading.Timer] = ContextVar("connecting")


@contextmanager
def connecting_within(seconds: float, give_up: Callable[[], object]) -> Iterator[None]:
    """For one call, by a client that has `watch_request` on its before-send event."""
    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    token = _timer.set(timer)
    try:
        yield
    finally:
        timer.cancel()
        _timer.reset(token)


def watch_request(request: Any, **_: object) -> None:
    timer = _timer.get(None)
    if timer and timer.ident is None and isinstance(request.body, str) and request.body:
        request.body = _Body(request.body.encode(), timer.cancel)
        timer.start()


class _Body(io.BytesIO):
    def __init__(self, data: bytes, connected: Callable[[], object]) -> None:
        super().__init__(data)
        self._connected = connected

    def read(self, size: int | None = -1) -> bytes:
        self._connected()
        return super().read(size)
