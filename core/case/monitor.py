"""Keeps an open case current, by running each collector at its interval and probing the hosts."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.scheduler import Scheduler
from bootmedic.core.collectors import ssh
from bootmedic.core.collectors.protocol import Collector, Context, is_live
from bootmedic.core.collectors.registry import COLLECTORS
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.poll_intervals import PollIntervals
from bootmedic.core.routing.monitor import HostMonitor

_TICK = 0.1
_ASLEEP_SECONDS = 10


@dataclass
class _Poll:
    """One collector's schedule."""

    collector: Collector
    trigger: object
    ended_at: float = field(default_factory=time.monotonic)
    broken: bool = False
    run: Future[None] | None = None

    def is_due(self, context: Context, intervals: PollIntervals, *, hurry: bool) -> bool:
        if self.run and self.run.done():
            self.ended_at, self.broken = time.monotonic(), self.run.exception() is not None
            self.run = None
        if self.run or not self.collector.applies(context):
            return False
        before, self.trigger = self.trigger, self.collector.trigger(context)
        if self.trigger != before:
            return True
        if (seconds := self.collector.interval(context, intervals)) is None:
            return False
        seconds = max(seconds, intervals.service) if self.broken else seconds
        return hurry or time.monotonic() >= self.ended_at + seconds


def watch(
    scheduler: Scheduler,
    environment: Environment,
    intervals: PollIntervals,
    sync_storage: Callable[[], object],
    cancel: CancelToken,
) -> None:
    """Poll until cancelled. Everything is polled at once when the laptop wakes or moves."""
    context = scheduler.context()
    polls = [_Poll(collector, collector.trigger(context)) for collector in COLLECTORS]
    hosts, dialer = HostMonitor(context.network, intervals), environment.dialer
    interfaces, looked_at, wall_time = dialer.interfaces(), time.monotonic(), environment.now()
    while True:
        cancel.sleep(_TICK)
        # The monotonic clock stands still while a laptop sleeps; the wall clock does not.
        before, wall_time = wall_time, environment.now()
        moved = abs(wall_time - before).total_seconds() > _ASLEEP_SECONDS
        if time.monotonic() - looked_at > intervals.environment:
            earlier, interfaces, looked_at = interfaces, dialer.interfaces(), time.monotonic()
            moved |= interfaces != earlier
            sync_storage()
        context = scheduler.context()
        if is_live(context):
            if moved:
                hosts.hurry()
            try:
                hosts.tick(cancel)
            except Cancelled:  # the case was closed
                raise
            except Exception as error:
                cancel.check()
                scheduler.record_failure(ssh.COLLECTOR, error)
        for poll in polls:
            if poll.is_due(context, intervals, hurry=moved):
                poll.run = scheduler.start(poll.collector, context, cancel)
