"""Looks at the cluster over one plan: its hosts, its endpoints and, if SSH is dead, its journal."""

from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.model.finding import Evidence
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.observation import Endpoint, Journal
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.routing.endpoints import check_endpoint
from bootmedic.core.routing.journal_gateway import JournalGateway
from bootmedic.core.routing.manager import ConnectionManager
from bootmedic.core.routing.race import PATIENCE
from bootmedic.core.routing.results import ProbeResults
from bootmedic.core.sources.credentials import Credentials
from bootmedic.core.ssh.connection import SshConnection

_LONGEST_LINE = 1000  # of the journal, as evidence


class Uses(NamedTuple):
    """What else is done with a diagnosis's one login, and with a journal from the gateway."""

    visit: Callable[[Host, SshConnection, CancelToken], None]
    keep_journal: Callable[[Host, str, bytes], None]


@dataclass
class Observer:
    connections: ConnectionManager
    results: ProbeResults
    credentials: Credentials
    redactor: Redactor
    timeout: float
    may_log_in: Callable[[Host], bool]
    uses: Uses
    changed: Callable[[], None]
    endpoints: dict[str, Endpoint] = field(default_factory=dict)
    journal: Journal | None = None
    visiting: set[SshConnection] = field(default_factory=set)

    @property
    def hosts(self) -> list[Host]:
        return [
            host
            for host in self.connections.plan.hosts
            if host.addresses and not (host.removed or host.last_resort)
        ]

    @property
    def bootstrap(self) -> Host | None:
        return next((host for host in self.hosts if host.role is Role.BOOTSTRAP), None)

    def survey(
        self, cancel: CancelToken, only: str | None = None, skip: Collection[str] = ()
    ) -> None:
        """Check everything at once, logging in once to each host where that is allowed."""
        hosts = [host for host in self.hosts if only in (None, host.name) and host.name not in skip]
        self.results.expect(host.name for host in hosts)
        with cancel.scope() as scope:
            checks = {}
            for host in hosts:
                scope.check()
                checks[host.name] = spawn(partial(self._check, host, scope), "check")
                if host.role is Role.BOOTSTRAP:
                    read = partial(self._journal_unless_ssh_works, checks[host.name], scope)
                    checks["the journal"] = spawn(read, "journal")
            others = [
                spawn(partial(self.check_endpoint, name, scope), "endpoint")
                for name in (self.endpoints if only is None else ())
            ]
            for check in (*checks.values(), *others):
                scope.wait(check)

    def check_endpoint(self, name: str, cancel: CancelToken) -> None:
        endpoint = check_endpoint(self.connections, self.endpoints[name], self.timeout, cancel)
        self.endpoints[name] = self.redactor.record(endpoint)
        self.changed()

    def check_journal(self, cancel: CancelToken) -> None:
        bootstrap, journal = self.bootstrap, None
        if bootstrap and not self.results.works(bootstrap.name):
            journal = self._read_journal(bootstrap, cancel)
        self._note_journal(journal)

    def _check(self, host: Host, cancel: CancelToken) -> None:
        if self.may_log_in(host):
            with self.connections.visit(host.name, Purpose.DIAGNOSIS, cancel) as link:
                if link:
                    self.visiting.add(link)
                    try:
                        self.uses.visit(host, link, cancel)
                    finally:
                        self.visiting.discard(link)
        else:
            self.connections.probe(host.name, cancel, afresh=True)

    def _journal_unless_ssh_works(self, check: Future[None], cancel: CancelToken) -> None:
        """Both ports may drop packets, so the gateway is tried before SSH has timed out."""
        assert self.bootstrap is not None
        with suppress(TimeoutError):
            cancel.wait(check, PATIENCE)
        if check.done() and self.results.works(self.bootstrap.name):
            self._note_journal(None)
            return
        with cancel.scope() as scope:
            reading = spawn(partial(self._read_journal, self.bootstrap, scope), "journal")
            cancel.wait(check)
            self._note_journal(
                None if self.results.works(self.bootstrap.name) else cancel.wait(reading)
            )

    def _read_journal(self, host: Host, cancel: CancelToken) -> Journal:
        gateway = JournalGateway(self.connections, host.name, self.credentials, self.timeout)
        return gateway.read_journal(partial(self.uses.keep_journal, host), cancel)

    def _note_journal(self, journal: Journal | None) -> None:
        if journal := self.redactor.record(journal):  # first, or half a secret could be left
            journal = replace(journal, sshd=_cut(journal.sshd), latest=_cut(journal.latest))
        if journal != self.journal:
            self.journal = journal
            self.changed()


def _cut(lines: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
    return tuple(
        replace(line, text=f"{line.text[:_LONGEST_LINE]}…") if line.text[_LONGEST_LINE:] else line
        for line in lines
    )
