"""Tries a host's ways concurrently, and yields those that work in order of preference.

As in Happy Eyeballs, each kind of route gets a short head start, so that a working direct route
costs no login to a jump host, and a dead one costs no timeout.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.observation import Attempt, RouteKind, State
from bootmedic.core.ssh.attempt import AttemptBuilder
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.route import Route

HEAD_START = 0.25  # for a way whose first packet is unanswered
PATIENCE = 1.0  # for a way that waits for its jump host, or for a banner
GRACE = 0.35  # how long a working way waits for a better one to answer


class Stage(Enum):
    WAITING_FOR_JUMP = auto()
    DIALLING = auto()
    CONNECTED = auto()
    DONE = auto()


Report = Callable[[Stage], None]
# Leaves the ladder's stream open if, and only if, the way works.
Climb = Callable[[AttemptBuilder, "Future[SshConnection] | None", Report, CancelToken], None]


@dataclass(eq=False)
class _Runner:
    builder: AttemptBuilder
    stage: Stage = Stage.WAITING_FOR_JUMP
    since: float = field(default_factory=time.monotonic)
    claimed: bool = False
    error: BaseException | None = None

    @property
    def arrived(self) -> bool:
        return self.stage is Stage.DONE and self.builder.stream is not None and not self.claimed

    @property
    def hop_forwards(self) -> bool:
        if self.builder.route.is_direct or self.stage is Stage.WAITING_FOR_JUMP:
            return False
        return self.stage is not Stage.DONE or self.builder.attempt.state is not State.NO_ROUTE

    @property
    def head_start_ends(self) -> float:
        if self.stage is Stage.DONE:
            return 0
        return self.since + (HEAD_START if self.stage is Stage.DIALLING else PATIENCE)


class RouteRace:
    """The caller takes over the stream of each ladder that it is given; `close` closes the rest."""

    def __init__(
        self,
        routes: Sequence[Route],
        jump_for: Callable[[Route], "Future[SshConnection] | None"],
        climb: Climb,
        cancel: CancelToken,
    ) -> None:
        self._tiers = [
            list(tier) for _, tier in groupby(routes, lambda route: (route.kind, route.connector))
        ]
        self._jump_for = jump_for
        self._climb = climb
        self._cancel = cancel
        self._over = CancelToken()
        self._changed = threading.Condition()
        self._runners: list[_Runner] = []

    def __iter__(self) -> Iterator[AttemptBuilder]:
        while runner := self._next_arrival():
            yield runner.builder

    def close(self) -> None:
        with self._changed:
            finished = [runner for runner in self._runners if runner.arrived]
            unfinished = [runner for runner in self._runners if runner.stage is not Stage.DONE]
            for runner in unfinished:  # their threads still hold the old ladders
                skipped = AttemptBuilder(runner.builder.route)
                skipped.note(
                    route=runner.builder.attempt.route, detail="another route answered first"
                )
                self._runners[self._runners.index(runner)] = _Runner(skipped, Stage.DONE)
                runner.claimed = True
        self._over.cancel()
        for runner in finished:
            runner.builder.close()

    @property
    def attempts(self) -> tuple[Attempt, ...]:
        return tuple(runner.builder.attempt for runner in self._runners)

    def _next_arrival(self) -> _Runner | None:
        with self._cancel.on_cancel(self._notify), self._changed:
            while True:
                self._cancel.check()
                for runner in self._runners:
                    if runner.error:
                        raise runner.error
                best = next((runner for runner in self._runners if runner.arrived), None)
                due = self._hand_over_at(best) if best else self._next_tier_at()
                if due is not None and due <= time.monotonic():
                    if best:
                        best.claimed = True
                        return best
                    self._start(self._tiers.pop(0))
                elif due is None and all(runner.stage is Stage.DONE for runner in self._runners):
                    return None
                else:
                    self._changed.wait(None if due is None else due - time.monotonic())

    def _hand_over_at(self, best: _Runner) -> float | None:
        better = [
            r for r in self._runners[: self._runners.index(best)] if r.stage is not Stage.DONE
        ]
        if any(runner.stage is not Stage.DIALLING for runner in better):
            return None
        return max((runner.since + GRACE for runner in better), default=0)

    def _next_tier_at(self) -> float | None:
        if not self._tiers:
            return None
        route = self._tiers[0][0]
        last_resort = route.kind is RouteKind.NODE and route.connector is None
        if last_resort and any(runner.hop_forwards for runner in self._runners):
            return None
        return max((runner.head_start_ends for runner in self._runners), default=0)

    def _start(self, tier: list[Route]) -> None:
        for route in tier:
            runner = _Runner(AttemptBuilder(route))
            self._runners.append(runner)
            # No thread is spent on waiting for a jump: hundreds of hosts may wait for one.
            if (jump := self._jump_for(route)) is None:
                self._launch(runner, None)
            else:
                jump.add_done_callback(lambda done, runner=runner: self._launch(runner, done))  # type: ignore[misc]

    def _launch(self, runner: _Runner, jump: "Future[SshConnection] | None") -> None:
        if self._over.cancelled:
            return
        if jump is not None and jump.exception():
            self._run(runner, jump)  # only takes note of the failure
        else:
            spawn(lambda: self._run(runner, jump), "attempt")

    def _run(self, runner: _Runner, jump: "Future[SshConnection] | None") -> None:
        def report(stage: Stage) -> None:
            with self._changed:
                runner.stage, runner.since = stage, time.monotonic()
                self._changed.notify()

        try:
            self._climb(runner.builder, jump, report, self._over)
        except BaseException as error:
            runner.builder.close()
            runner.error = None if isinstance(error, Cancelled) else error
        with self._changed:
            report(Stage.DONE)
            too_late = runner.claimed
        if too_late:
            runner.builder.close()

    def _notify(self) -> None:
        with self._changed:
            self._changed.notify()
