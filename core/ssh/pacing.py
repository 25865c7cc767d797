"""Paces connections, so that no sshd bans or drops them."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import ExitStack, asynccontextmanager

# OpenSSH 9.8+ bans a source once its penalties, which drain in real time, pass 15 seconds.
PROBE_PENALTY = 1.0
REFUSAL_PENALTY = 5.0
_BUDGET = 7.0  # leaves room for a refused login on top, and for the user's own ssh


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
    """Limits how many start at once, in the order in which they ask, on one event loop.

    One that has taken `hold_seconds` lets the next one start, until `most` are under way.
    """

    def __init__(self, size: int, hold_seconds: float, most: int) -> None:
        self._hold_seconds = hold_seconds
        self._starting = asyncio.Semaphore(size)
        self._under_way = asyncio.Semaphore(most)

    @asynccontextmanager
    async def one(self) -> AsyncIterator[None]:
        async with self._under_way:
            await self._starting.acquire()
            with ExitStack() as starting:
                starting.callback(self._starting.release)
                timer = asyncio.get_running_loop().call_later(self._hold_seconds, starting.close)
                starting.callback(timer.cancel)
                yield
