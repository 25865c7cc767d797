"""Uses a diagnosis's one login to look at a few hosts from the inside."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.config import ConfigFacts
from bootmedic.core.model.host import Host, Role, natural_order
from bootmedic.core.model.inspection import Inspection
from bootmedic.core.model.logs import LogKind
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.inspection import follow_command, inspection_command
from bootmedic.core.ssh.inspection_output import InspectionOutput
from bootmedic.core.ssh.session import output_of

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case

__all__ = ["Inspector", "follow_command"]

_SCRIPT_SECONDS = 8  # if every step of it ran out of time


class Inspector:
    def __init__(self, case: Case, add_log: Callable[[Host, str, LogKind, bytes], None]) -> None:
        """`add_log` gets each log as the host sent it, so with any secrets."""
        self.inspections: tuple[Inspection, ...] = ()
        self._case = case
        self._add_log = add_log
        self._lock = threading.Lock()
        self._only: str | None = None
        self._roles_taken: set[Role] = set()

    follow_command = staticmethod(follow_command)

    def begin_round(self, only: str | None) -> None:
        """Forgets what is to be checked again: a host that has gone silent proves nothing."""
        with self._lock:
            self._only, self._roles_taken = only, set()
            self.inspections = tuple(i for i in self.inspections if only not in (None, i.host))
        self._case.changed.set()

    def visit(self, host: Host, link: SshConnection, cancel: CancelToken) -> None:
        """Raises only Cancelled."""
        if self._take(host):
            self.inspect(host, link, cancel)

    def inspect(self, host: Host, link: SshConnection, cancel: CancelToken) -> None:
        case = self._case
        snapshot, now = case.snapshot(), case.environment.now
        command = inspection_command(host.role, snapshot.cluster, snapshot.config or ConfigFacts())
        asked = now()
        try:
            printed = output_of(link, command, _SCRIPT_SECONDS + case.options.timeout, cancel)
        except BootmedicError:  # it allows no commands, or the link is lost
            cancel.check()
            return
        answered, output = now(), InspectionOutput(printed)
        if inspection := case.redactor.record(output.inspection(host, asked, answered)):
            with self._lock:
                kept = [inspection, *(i for i in self.inspections if i.host != host.name)]
                self.inspections = tuple(sorted(kept, key=lambda i: natural_order(i.host)))
            case.changed.set()
        for name, kind, data in output.logs():
            self._add_log(host, name, kind, data)

    def _take(self, host: Host) -> bool:
        with self._lock:
            first = host.role not in self._roles_taken
            self._roles_taken.add(host.role)
            return host.role is not Role.JUMP and (first or host.name == self._only)
