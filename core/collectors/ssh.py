"""Tries SSH on every host at once, logging in once to each where that is allowed.

The attempts go to the network's `ProbeResults`, which terminals and transfers update too.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from typing import Any

from bootmedic.core.collectors import inspection, journal, source_address
from bootmedic.core.collectors.facts import Fact, gone
from bootmedic.core.collectors.protocol import Collector, Context
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.inspection import Inspection
from bootmedic.core.model.observation import State
from bootmedic.core.ssh.connection import SshConnection


def collect(context: Context, cancel: CancelToken) -> Iterator[Fact]:
    connections, only = context.connections, context.only_host
    done = _logged_in(context, context.resumes) if context.resumes else set()
    hosts = [h for h in connections.plan.dialled if only in (None, h.name) and h.name not in done]
    if not context.resumes:  # a host that has gone silent proves nothing
        earlier = context.facts.all(Inspection)
        yield from (gone(Inspection, each.host) for each in earlier if only in (None, each.host))
    visits = _Visits(context)
    marked = context.network.results.checking([host.name for host in hosts])
    with marked, cancel.scope() as scope, scope.scope() as journal_scope:
        checks = {host.name: visits.start(host, scope) for host in hosts}
        pending = set(checks.values())
        reading: Future[Any] | None = None
        if (bootstrap := connections.plan.bootstrap) and only in (None, bootstrap.name):
            read = partial(journal.unless_ssh_works, context, checks.get(bootstrap.name))
            pending.add(reading := spawn(partial(read, journal_scope), "journal"))
        while pending and not connections.replaced.done():
            scope.wait_any([*pending, connections.replaced])
            for check in [check for check in pending if check.done()]:
                pending.remove(check)
                yield from check.result() or ()
        # There is a new plan. Only the logins that have begun are seen through.
        journal_scope.cancel()
        for check in [check for check in pending if check is not reading and not check.cancel()]:
            yield from scope.wait(check) or ()
    context.network.host_keys.save()


class _Visits:
    """Starts each host's check, and inspects the first host of each role that lets it in."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._lock = threading.Lock()
        inspected = context.facts.all(Inspection) if context.resumes else ()
        self._roles_taken = {Role.JUMP, *(each.role for each in inspected)}

    def start(self, host: Host, cancel: CancelToken) -> Future[Any]:
        connections = self._context.connections
        if connections.may_log_in(host):
            return connections.start_visit(host.name, partial(self._use, host, cancel), cancel)
        return connections.start_probe(host.name, cancel, afresh=True)

    def _use(self, host: Host, cancel: CancelToken, link: SshConnection) -> list[Fact]:
        facts = list(source_address.seen_from(self._context, host, link, cancel))
        with self._lock:
            first = host.role not in self._roles_taken
            self._roles_taken.add(host.role)
        if first or (host.name == self._context.only_host and host.role is not Role.JUMP):
            facts += inspection.inspect(self._context, host, link, cancel)
        return facts


def _logged_in(context: Context, since: datetime) -> set[str]:
    """Return the hosts that were logged in to since then, at an address that they still have."""
    hosts, reaches = context.network.results.rows(context.connections.plan.hosts)
    return {
        host.name
        for host, reach in zip(hosts, reaches, strict=True)
        if reach.state is State.OK
        and reach.checked_at
        and reach.checked_at >= since
        and reach.best
        and any(known.address == reach.best.address for known in host.addresses)
    }


COLLECTOR = Collector("the hosts", collect, dials=True)
