"""A case's view of the cluster's API: its latest answer, or what bundles recorded."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.diagnosis.cluster_identity import described
from bootmedic.core.kube.client import Client
from bootmedic.core.kube.config import read_kubeconfig
from bootmedic.core.kube.dumps import Dump, latest, read_dumps
from bootmedic.core.kube.errors import KubeError, Unreachable
from bootmedic.core.kube.hosts import with_nodes
from bootmedic.core.kube.objects import Listing, report_of
from bootmedic.core.kube.routes import ApiRoutes
from bootmedic.core.kube.survey import survey
from bootmedic.core.model.host import Host
from bootmedic.core.model.kube import LIVE_SOURCE, KubeReport, Part, Unread
from bootmedic.core.model.logs import LogFile
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.snapshot import Mode

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case

# Times --timeout, once the API has shown that it is alive.
_LONGEST_REQUEST = 3
_LONGEST_SURVEY = 5


class CaseKube:
    """Methods may block, and may be called from several threads."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._lock = threading.Lock()
        self._live: dict[Part, Listing] = {}  # kept when a later question fails
        self._unread: tuple[Unread, ...] = ()
        self._route: tuple[str, ...] | None = None
        self._dumps: dict[str, tuple[Dump, ...]] = {}
        self._report: KubeReport | None = None
        self._outdated = False

    @property
    def report(self) -> KubeReport | None:
        """Put together when it is asked for: a must-gather may bring thousands of files."""
        with self._lock:
            if self._outdated:
                self._report, self._outdated = self._assembled(), False
            return self._report

    def ask(self, cancel: CancelToken) -> None:
        """Trouble goes into the report. Raises only Cancelled."""
        case, route = self._case, None
        if self._why_not():
            return
        try:
            with cancel.scope() as scope, self.client(scope) as client:
                seconds = case.options.timeout * _LONGEST_SURVEY
                listings, unread = survey(client, case.environment.now(), seconds, scope)
                route = client.route
        except KubeError as error:
            silent = isinstance(error, Unreachable)
            listings, unread = [], [Unread(LIVE_SOURCE, error.cause, error.next_step, None, silent)]
        before = self.report
        with self._lock:
            self._live |= {one.origin.part: case.redactor.record(one) for one in listings}
            self._unread, self._route = case.redactor.record(tuple(unread)), route
            self._outdated = True
        if self.report != before:
            case.changed.set()

    @contextmanager
    def client(self, cancel: CancelToken) -> Iterator[Client]:
        """Over a way that has just worked, until the block ends. Raises KubeError."""
        case, timeout = self._case, self._case.options.timeout
        if why_not := self._why_not():
            raise why_not
        config = read_kubeconfig(case.directory.credentials.kubeconfig)
        routes = ApiRoutes(
            config, lambda: case.connections, lambda h: case.observer.may_log_in(h), timeout
        )
        with cancel.scope() as scope:
            yield Client(config, routes.working(scope), timeout * _LONGEST_REQUEST, scope)

    def take_resource(self, file: LogFile, stream: IO[bytes]) -> None:
        """Any file of Kubernetes objects: other kinds are passed over unparsed."""
        dumps = self._case.redactor.record(tuple(read_dumps(file, stream)))
        with self._lock:
            if dumps != self._dumps.get(file.id, ()):
                self._dumps[file.id], self._outdated = dumps, True
                self._case.changed.set()

    def with_nodes(self, hosts: Sequence[Host]) -> tuple[Host, ...]:
        """A bundle's nodes become hosts only where nothing is dialled."""
        report, directory = self.report, self._case.directory
        origin = report.origin(Part.NODES) if report else None
        never_dialled = directory.location.archive or self._case.options.offline
        if not (report and origin) or self._destroyed or (origin.log and not never_dialled):
            return tuple(hosts)
        return with_nodes(described(directory.cluster, report), hosts, report.nodes)

    def status_log(self) -> bytes:
        """The failing conditions, as the installer would log them."""
        report = self.report or KubeReport()
        operators = filter(None, (*report.operators, report.version))
        return "".join(f"{o.line(c)}\n" for o in operators for c in o.failing).encode()

    @property
    def _destroyed(self) -> bool:
        return self._case.directory.progress.outcome is Outcome.DESTROYED

    def _why_not(self) -> KubeError | None:
        if not self._case.directory.credentials.kubeconfig:
            return KubeError("There is no auth/kubeconfig.", "Open the install directory itself.")
        if self._case.mode is not Mode.LIVE:
            return KubeError(
                "This case is not connected.", "Open it without --offline, or connect."
            )
        return KubeError("This cluster has been destroyed.") if self._destroyed else None

    def _assembled(self) -> KubeReport:
        dumps = [dump for own in self._dumps.values() for dump in own]
        listings = latest(dumps, self._case.directory.progress.started_at) | self._live
        damage = (d.damage for d in dumps if d.damage and d.damage.part not in self._live)
        return report_of(listings, (*self._unread, *damage), self._route)
