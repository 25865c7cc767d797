"""Keeps the latest attempts on every host."""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from bootmedic.core.model.best_attempt import best_attempt, private_network_answers
from bootmedic.core.model.host import Host
from bootmedic.core.model.observation import Attempt, HostReachability, State
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.routing.attempt_log import log_attempts

_LOGIN_VERDICTS = (State.OK, State.AUTH_FAILED, State.HOST_KEY_CHANGED)


class ProbeResults:
    """Stores attempts from any thread. A mere banner keeps the verdict of the last login."""

    def __init__(
        self, redactor: Redactor, now: Callable[[], datetime], changed: Callable[[], None]
    ) -> None:
        self._redactor = redactor
        self._now = now
        self._changed = changed
        self._lock = threading.RLock()
        self._reaches: dict[str, HostReachability] = {}
        self._logins: dict[str, dict[tuple[str, tuple[str, ...]], Attempt]] = {}

    @contextmanager
    def checking(self, names: Collection[str]) -> Iterator[None]:
        """Mark these hosts as being checked, until each has an outcome or the block ends."""
        self._mark(names, checking=True)
        try:
            yield
        finally:
            self._mark(names, checking=False)

    def _mark(self, names: Collection[str], *, checking: bool) -> None:
        with self._lock:
            for name in names:
                reach = self._reaches.get(name, HostReachability(name))
                self._reaches[name] = replace(reach, checking=checking)
        self._changed()

    def replace(self, name: str, attempts: Sequence[Attempt]) -> None:
        """Store the outcome of trying all of a host's routes."""
        attempts = self._redactor.record(tuple(attempts))
        with self._lock:
            self._store(name, attempts, checked_at=self._now(), checking=False)

    def merge(self, name: str, attempts: Sequence[Attempt]) -> None:
        """Store the outcome of trying some of a host's routes."""
        with self._lock:
            self._store(name, self._merged(name, attempts), checked_at=self._now())

    def note_jump(self, name: str, attempts: Sequence[Attempt]) -> None:
        """Store the outcome of connecting to the host to use it as a jump."""
        with self._lock:
            checking = self._reaches.get(name, HostReachability(name)).checking
            learnt = [a for a in attempts if a.state in _LOGIN_VERDICTS or not checking]
            if learnt := [attempt for attempt in learnt if attempt.state is not State.UNCHECKED]:
                self.merge(name, learnt)

    def answers(self, name: str) -> bool:
        reach = self._reaches.get(name)
        return reach is not None and any(attempt.state.saw_banner for attempt in reach.attempts)

    def works(self, name: str) -> bool:
        reach = self._reaches.get(name)
        return reach is not None and any(attempt.state.works for attempt in reach.attempts)

    def rows(self, hosts: Sequence[Host]) -> tuple[tuple[Host, ...], tuple[HostReachability, ...]]:
        """Judge each host. A last resort is listed only while it answers or a host needs it."""
        with self._lock:
            seen = [
                (host, self._reaches.get(host.name) or HostReachability(host.name))
                for host in hosts
            ]
        on_network = private_network_answers((host, reach.attempts) for host, reach in seen)
        rows = [(host, _judged(host, reach, on_network)) for host, reach in seen]
        needed = {hop for _, reach in rows if reach.best for hop in reach.best.route}
        shown = [
            (host, reach)
            for host, reach in rows
            if not host.last_resort or reach.state.saw_banner or host.name in needed
        ]
        return tuple(host for host, _ in shown), tuple(reach for _, reach in shown)

    def _merged(self, name: str, attempts: Sequence[Attempt]) -> tuple[Attempt, ...]:
        known = self._reaches.get(name, HostReachability(name)).attempts
        fresh = self._redactor.record(tuple(attempts))
        return tuple({_route_key(attempt): attempt for attempt in (*known, *fresh)}.values())

    def _store(self, name: str, attempts: Sequence[Attempt], **changes: object) -> None:
        logins = self._logins.setdefault(name, {})
        if not any(attempt.state.saw_banner for attempt in attempts):  # it may come back rebuilt
            logins = self._logins[name] = {
                key: a for key, a in logins.items() if a.state is not State.OK
            }
        for attempt in attempts:
            if attempt.state in _LOGIN_VERDICTS:
                logins[_route_key(attempt)] = attempt
        refusal = next((a for a in logins.values() if a.state is not State.OK), None)

        def with_login(attempt: Attempt) -> Attempt:
            if attempt.state is not State.OPEN:
                return attempt
            if login := logins.get(_route_key(attempt)):
                return attempt.with_login_of(login)
            return attempt

        shown = tuple(map(with_login, attempts))
        # A route that was not needed for the login must not make a refusing host look fine.
        if refusal and not any(attempt.state in _LOGIN_VERDICTS for attempt in shown):
            shown = tuple(a.with_login_of(refusal) if a.state is State.OPEN else a for a in shown)
        old = self._reaches.get(name, HostReachability(name))
        log_attempts(name, old.attempts, shown)
        self._reaches[name] = replace(old, attempts=shown, **changes)  # type: ignore[arg-type]
        self._changed()


def _route_key(attempt: Attempt) -> tuple[str, tuple[str, ...]]:
    return attempt.destination, attempt.route[-1:]


def _judged(host: Host, reach: HostReachability, on_network: bool) -> HostReachability:
    if host.removed:
        return HostReachability(host.name, State.REMOVED)
    best = best_attempt(host, reach.attempts, on_network)
    state = best.state if best else State.UNCHECKED
    return HostReachability(
        host.name, state, best, reach.attempts, reach.checked_at, reach.checking
    )
