"""Collects from several hosts at once: over SSH, or else from the gateway and the console."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from bootmedic.core.bundle.sink import Sink
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, Cancelled
from bootmedic.core.export.collect.consoles import Consoles
from bootmedic.core.export.collect.extent import Extent
from bootmedic.core.export.collect.folder import JOURNAL, HostFolder
from bootmedic.core.export.collect.objects import collect_objects
from bootmedic.core.export.collect.over_gateway import read_gateway
from bootmedic.core.export.collect.over_ssh import EVERYTHING, gather
from bootmedic.core.model.bundle import Depth, HostStage, Missing
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Host, Role
from bootmedic.core.routing.journal_gateway import JournalGateway

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case

AT_ONCE = 8  # sshd begins to drop handshakes at ten
_NEVER_TAKEN = (
    ("keys, kubeconfigs and Ignition files", "they are secret"),
    ("the contents of rendered-assets/", "they hold keys; only the .done markers are named"),
    ("secrets, configmaps and machineconfigs", "they can hold the pull secret and passwords"),
    ("the API servers' audit logs", "they are large, and can hold the bodies of requests"),
)


def collect(
    case: Case, hosts: Sequence[Host], depth: Depth, sink: Sink, cancel: CancelToken
) -> None:
    """Fill the sink, and never call it after returning. Raises Cancelled, or what it raises."""
    for what, why in _NEVER_TAKEN:
        sink.lack(Missing(what, why, by_choice=True))
    if depth is Depth.QUICK:
        why = "a quick bundle was asked for"
        sink.lack(Missing("the start of long logs, and most resources", why, by_choice=True))
    for host in hosts:
        sink.report(host.name, HostStage.WAITING)
    collector = _Collector(case, depth, sink)
    jobs = [partial(collector.take, host) for host in hosts]
    _run_all([partial(collect_objects, case, depth, sink), *jobs], cancel)


def _run_all(jobs: Sequence[Callable[[CancelToken], None]], cancel: CancelToken) -> None:
    """Run the jobs, a few at a time. The first that fails cancels the others."""
    waiting = deque(jobs)

    def work(scope: CancelToken) -> None:
        while not scope.cancelled:
            try:
                job = waiting.popleft()
            except IndexError:
                return
            try:
                job(scope)
            except BaseException:
                scope.cancel()
                raise

    with cancel.scope() as scope:
        workers = [spawn(partial(work, scope), "collect") for _ in jobs[:AT_ONCE]]
        try:
            wait(workers)
        finally:  # Ctrl+C lands here
            scope.cancel()
            wait(workers)
    errors = [error for worker in workers if (error := worker.exception())]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, Cancelled))
    cancel.check()


class _Collector:
    def __init__(self, case: Case, depth: Depth, sink: Sink) -> None:
        self._case = case
        self._depth = depth
        self._sink = sink
        self._checked = case.snapshot()
        self._consoles = Consoles(case)

    def take(self, host: Host, cancel: CancelToken) -> None:
        folder = HostFolder(host, self._sink, self._case.redactor.text)
        extent = Extent.of(self._depth, host.role, self._checked.cluster.kind)
        ended = self._over_ssh(folder, extent, cancel)
        if host.role is Role.BOOTSTRAP and not host.removed and JOURNAL not in folder.whole:
            self._over_gateway(folder, extent, cancel)
        if not ended or self._depth is Depth.FULL:
            self._consoles.add(folder, cancel, needed=not ended)
        folder.finish()

    def _over_ssh(self, folder: HostFolder, extent: Extent, cancel: CancelToken) -> bool:
        if why_not := self._why_no_login(folder.host):
            folder.lack(EVERYTHING, why_not)
            return False
        folder.doing("logging in")
        try:
            link = self._case.connect(folder.host, Purpose.BUNDLE, cancel)
        except BootmedicError as error:
            folder.lack(EVERYTHING, error.cause)
            return False
        with closing(link):
            return gather(link, extent, folder, self._case.options.timeout, cancel)

    def _why_no_login(self, host: Host) -> str:
        if self._case.options.login is False:
            return "--no-login was given"
        _, reach = self._checked.rows.get(host.name, (host, None))
        if reach and reach.state.fails:
            detail = reach.best.detail if reach.best else reach.state.label
            return f"Cannot log in to {host.name}: {detail}."
        return ""

    def _over_gateway(self, folder: HostFolder, extent: Extent, cancel: CancelToken) -> None:
        case, name, tried = self._case, folder.host.name, self._checked.journal
        if tried and tried.host == name and not tried.readable:
            folder.lack("the journal from the gateway", tried.detail)
            return
        timeout = case.options.timeout
        gateway = JournalGateway(case.connections, name, case.directory.credentials, timeout)
        read_gateway(gateway, extent, folder, timeout, cancel)
