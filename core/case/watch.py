"""Keeps the indicators live. It reads banners, and logs in only to the jumps that it needs."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.observer import Observer
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.model.host import Host

_TICK = 0.1
_STARTS_PER_TICK = 2
_MOST_AT_ONCE = 64
_ASLEEP_SECONDS = 10


@dataclass(frozen=True)
class PollIntervals:
    """Seconds between checks."""

    working: float = 10
    failing: float = 5
    through_command: float = 60  # each probe may be a login to somebody's bastion
    service: float = 30
    environment: float = 2
    cloud: float = 120


@dataclass
class _Task:
    run: Callable[[CancelToken], None]
    interval: Callable[[], float]
    host: str | None = None
    due: float = 0
    answered: bool = False


def _every(seconds: float, work: Callable[[], None]) -> _Task:
    return _Task(lambda _: work(), lambda: seconds)


class Watch:
    def __init__(
        self,
        observer: Observer,
        environment: Environment,
        intervals: PollIntervals,
        others: Mapping[Callable[[], None], float],
    ) -> None:
        """`others` is further work, and the seconds between its runs."""
        self._observer = observer
        self._dialer = environment.dialer
        self._cadence = intervals
        self._now = environment.now
        self._journal = _Task(observer.check_journal, lambda: intervals.service)
        self._tasks = [self._host_task(host) for host in observer.hosts]
        self._tasks += [
            _Task(partial(observer.check_endpoint, name), lambda: intervals.service)
            for name in observer.endpoints
        ]
        self._tasks += [self._journal, *(_every(seconds, work) for work, seconds in others.items())]
        for task in self._tasks:
            self._schedule(task)

    def run(self, cancel: CancelToken) -> None:
        """Until cancelled."""
        running: dict[Future[None], _Task] = {}
        network, looked_at = self._dialer.interfaces(), time.monotonic()
        wall_time = self._now()
        while True:
            cancel.sleep(_TICK)
            now = time.monotonic()
            # The monotonic clock stands still while a laptop sleeps; the wall clock does not.
            before, wall_time = wall_time, self._now()
            moved = abs(wall_time - before).total_seconds() > _ASLEEP_SECONDS
            if now - looked_at > self._cadence.environment:
                earlier, network, looked_at = network, self._dialer.interfaces(), now
                moved |= network != earlier
            if moved:
                self._hurry(lambda task: True)
            for finished in [future for future in running if future.done()]:
                finished.result()
                self._finished(running.pop(finished))
            due = sorted((task for task in self._tasks if task.due <= now), key=lambda t: t.due)
            for task in due[: min(_STARTS_PER_TICK, _MOST_AT_ONCE - len(running))]:
                task.due = float("inf")
                running[spawn(partial(task.run, cancel), "watch")] = task

    def _host_task(self, host: Host) -> _Task:
        observer, intervals = self._observer, self._cadence
        by_command = any(
            route.config.proxy_command for route in observer.connections.plan.routes(host.name)
        )

        def interval() -> float:
            if observer.results.answers(host.name):
                return intervals.through_command if by_command else intervals.working
            return intervals.through_command / 2 if by_command else intervals.failing

        return _Task(partial(observer.connections.probe, host.name), interval, host.name)

    def _schedule(self, task: _Task) -> None:
        task.due = time.monotonic() + task.interval()
        task.answered = task.host is not None and self._observer.results.answers(task.host)

    def _finished(self, task: _Task) -> None:
        answered_before = task.answered
        self._schedule(task)
        if task.answered == answered_before:
            return
        if task.host in self._observer.connections.plan.jump_names:
            self._hurry(lambda other: other is not task and other.answered != task.answered)
        bootstrap = self._observer.bootstrap
        if bootstrap and task.host == bootstrap.name and self._journal.due != float("inf"):
            self._journal.due = 0

    def _hurry(self, wanted: Callable[[_Task], bool]) -> None:
        self._observer.connections.reconsider()
        for position, task in enumerate(self._tasks):
            if task.due != float("inf") and wanted(task):
                task.due = position - len(self._tasks)  # jump hosts first
