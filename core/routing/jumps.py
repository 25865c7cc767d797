"""Keeps one connection to each jump host, shared by all behind it and rebuilt when it drops."""

import threading
import time
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.concurrency.loop import EventLoop
from bootmedic.core.model.observation import State
from bootmedic.core.net.stream import Failure
from bootmedic.core.ssh.connection import SshConnection

# So that the hosts behind a dead jump do not each dial it again.
_FAILURE_SECONDS = 5


class JumpDown(Failure):
    """The jump before a host could not be used, so nothing is known of the host."""

    def __init__(
        self, hop: str | None, detail: str, *, forbidden: bool = False, final: bool = False
    ) -> None:
        state = State.NO_ROUTE if hop else State.UNCHECKED
        super().__init__(state, detail, hop, forbidden=forbidden)
        self.final = final  # a refused login or a changed key: only the user may have it retried


@dataclass
class _Try:
    outcome: Future[SshConnection]
    ended_at: float = field(default=float("inf"))

    def usable(self) -> bool:
        if not self.outcome.done():
            return True
        error = self.outcome.exception()
        if error is None:
            return self.outcome.result().alive
        recent = time.monotonic() - self.ended_at < _FAILURE_SECONDS
        return isinstance(error, JumpDown) and (error.final or recent)


class Jumps:
    """Holds the connections and the recent failures. Any thread may call it, and none blocks."""

    def __init__(self, loop: EventLoop) -> None:
        self._loop = loop
        self._lock = threading.Lock()
        self._tries: dict[Hashable, _Try] = {}
        self._links: dict[str, SshConnection] = {}
        self._closed = False
        self._planned: Callable[[SshConnection], bool] = lambda link: True

    def get(
        self, key: Hashable, connect: Callable[[], Awaitable[SshConnection]]
    ) -> Future[SshConnection]:
        """Return the connection. The first who asks starts `connect`, and none can cancel it."""
        with self._lock:
            current = self._tries.get(key)
            if current is None or not current.usable():
                new = current = self._tries[key] = _Try(self._loop.start(connect, CancelToken()))
                new.outcome.add_done_callback(lambda _: setattr(new, "ended_at", time.monotonic()))
            return current.outcome

    def link(self, host: str) -> SshConnection | None:
        link = self._links.get(host)
        return link if link and link.alive else None

    def keep(self, link: SshConnection) -> None:
        with self._lock:
            old: SshConnection | None = link
            if not self._closed and all(map(self._planned, link.chain())):
                old, self._links[link.host] = self._links.get(link.host), link
        if old:
            old.retire()

    def forget_failures(self, *, final_too: bool = False) -> None:
        with self._lock:
            for key, past in list(self._tries.items()):
                error = past.outcome.exception() if past.outcome.done() else None
                if error and (final_too or not getattr(error, "final", False)):
                    del self._tries[key]

    def retain(self, still_planned: Callable[[SshConnection], bool]) -> None:
        """Retire the connections whose routes a new plan no longer has."""
        with self._lock:
            self._tries.clear()
            self._planned = still_planned
            stale = [
                link for link in self._links.values() if not all(map(still_planned, link.chain()))
            ]
        for link in stale:
            link.retire()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            links = list(self._links.values())
        for link in reversed(links):
            link.close()
