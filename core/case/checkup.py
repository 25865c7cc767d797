"""One full look at a cluster. Its logs are read and its hosts dialled while its APIs are asked."""

from __future__ import annotations

import queue
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.host import Role
from bootmedic.core.model.logs import LogKind
from bootmedic.core.model.observation import State
from bootmedic.core.model.snapshot import Mode

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case

_MOST_CONSOLES = 6
_OPERATORS = "operators"


class Checkup:
    def __init__(self, case: Case, only: str | None, set_dialling: Callable[[bool], None]) -> None:
        self._case = case
        self._set_dialling = set_dialling
        self._only = only
        self._survey: Future[None] = Future()
        self._survey.set_result(None)  # none has begun
        self._call_off = CancelToken()

    def run(self, cancel: CancelToken) -> None:
        case = self._case
        with cancel.scope() as scope:
            reading = spawn(partial(self._read_files, scope), "logs")
            if case.mode is Mode.LIVE:
                try:
                    with scope.on_cancel(lambda: self._call_off.cancel()):
                        self._look(scope)
                finally:
                    self._stop_survey()
                case.network.host_keys.save()
            scope.wait(reading)
            if case.mode is not Mode.LIVE and case.refresh_hosts():  # the recorded nodes
                case.plan()

    def _read_files(self, cancel: CancelToken) -> None:
        case = self._case
        case.logs.load_rules()
        case.logs.read(cancel)
        case.logs.add(None, _OPERATORS, LogKind.STATUS, case.kube.status_log())

    def _look(self, cancel: CancelToken) -> None:
        case = self._case
        case.connections.reconsider(asked_by_user=True)
        case.inspector.begin_round(self._only)
        earlier = case.logs.scanned
        self._start_survey(skip=set())
        cluster = spawn(partial(ask_cluster, case, cancel), "cluster")
        case.source.look_up_if_wanted(cancel)
        milestones = [cluster]
        if case.cloud.exists:
            machines: Future[None] = Future()
            asking = spawn(partial(case.cloud.ask, lambda: _finish(machines), cancel), "cloud")
            asking.add_done_callback(lambda _: _finish(machines))
            milestones += [machines, asking]
        for milestone in _as_they_end(milestones, cancel):
            milestone.result()
            self._follow_hosts(cancel)
        cancel.wait(self._survey)
        case.logs.drop_stale(earlier)
        if case.cloud.exists:
            self._read_consoles(cancel)

    def _start_survey(self, skip: set[str]) -> None:
        case, cancel = self._case, CancelToken()
        observer = case.observer

        def survey() -> None:
            observer.survey(cancel, self._only, skip)
            self._set_dialling(False)
            case.changed.set()

        self._call_off = cancel
        self._set_dialling(True)
        self._survey = spawn(survey, "survey")

    def _stop_survey(self) -> None:
        self._call_off.cancel()
        wait([self._survey])

    def _follow_hosts(self, cancel: CancelToken) -> None:
        """If other addresses are known now than are being dialled, start on those."""
        case = self._case
        if not case.refresh_hosts():
            return
        case.network.let_logins_end(cancel)
        self._stop_survey()
        cancel.check()
        case.plan()
        self._start_survey(
            skip={
                host.name
                for host, reach in case.snapshot().rows.values()
                if reach.state is State.OK
                and not reach.checking
                and reach.best
                and any(known.address == reach.best.address for known in host.addresses)
            }
        )

    def _read_consoles(self, cancel: CancelToken) -> None:
        silent = [
            host
            for host, reach in self._case.snapshot().rows.values()
            if reach.state.fails and not reach.state.saw_banner and host.role is not Role.JUMP
        ]
        case = self._case
        case.cloud.read_consoles(silent[:_MOST_CONSOLES], cancel)
        for console in case.cloud.report.consoles if case.cloud.report else ():
            lines = "".join(f"{line}\n" for line in console.lines)
            case.logs.add(case.host(console.host), "console", LogKind.CONSOLE, lines.encode())


def ask_cluster(case: Case, cancel: CancelToken) -> None:
    with suppress(Cancelled):  # by a new plan, too
        case.kube.ask(cancel)
        case.logs.add(None, _OPERATORS, LogKind.STATUS, case.kube.status_log())
    cancel.check()


def _as_they_end(futures: list[Future[None]], cancel: CancelToken) -> Iterator[Future[None]]:
    ended: queue.SimpleQueue[Future[None] | None] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    with cancel.on_cancel(lambda: ended.put(None)):
        for _ in futures:
            next_one = ended.get()
            cancel.check()
            if next_one:
                yield next_one


def _finish(future: Future[None]) -> None:
    if not future.done():
        future.set_result(None)
