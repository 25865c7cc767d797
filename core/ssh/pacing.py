"""Keeps bootmedic a polite guest."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from bootmedic.core.concurrency import CancelToken

# OpenSSH 9.8+ bans a source once its penalties, which drain in real time, pass 15 seconds.
PROBE_PENALTY = 1.0
REFUSAL_PENALTY = 5.0
_BUDGET = 7.0  # leaves room for a refused login on top, and for the user's own ssh
_STALLED_PER_SLOT = 4


class Penalties:
    """Mirrors the penalties that each sshd holds against each of our source addresses."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._clear_at: dict[Hashable, float] = {}

    def charge(self, key: Hashable, seconds: float) -> float:
        """Add a penalty, or take one back. Returns how long to wait before incurring it."""
        with self._lock:
            now = self._clock()
            debt = max(self._clear_at.get(key, now) - now, 0) + seconds
            self._clear_at[key] = now + debt
        return max(debt - _BUDGET, 0)


class Slots:
    """Limits how many start at once. One that stalls gives up its slot, and goes on without it.

    On a busy computer all of them seem to stall, so those too are limited.
    """

    def __init__(self, size: int, hold_seconds: float) -> None:
        self._size = size
        self._hold_seconds = hold_seconds
        self._queue = threading.Lock()  # only its holder polls, however many wait
        self._changed = threading.Condition()
        self._taken: dict[object, float] = {}

    @contextmanager
    def one(self, cancel: CancelToken) -> Iterator[None]:
        token = object()
        with self._queue, self._changed:
            while self._full():
                cancel.check()
                self._changed.wait(0.1)
            cancel.check()
            self._taken[token] = time.monotonic() + self._hold_seconds
        try:
            yield
        finally:
            with self._changed:
                del self._taken[token]
                self._changed.notify()

    def _full(self) -> bool:
        fresh = sum(time.monotonic() < end for end in self._taken.values())
        return fresh >= self._size or len(self._taken) >= self._size * _STALLED_PER_SLOT
