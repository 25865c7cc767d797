"""Tries SSH on every host at once, and logs in once to inspect each where that is allowed.

The attempts go to the network's `ProbeResults`, which terminals and transfers update too.
"""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from bootmedic.core.collectors import agent, inspection, journal, source_address
from bootmedic.core.collectors.facts import Fact, gone
from bootmedic.core.collectors.protocol import Collector, Context
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.inspection import MOST_WORKERS, Inspection
from bootmedic.core.model.observation import State
from bootmedic.core.ssh.connection import SshConnection


def collect(context: Context, cancel: CancelToken) -> Iterator[Fact]:
    connections, only = context.connections, context.only_host
    wanted = [host for host in connections.plan.dialled if only in (None, host.name)]
    hosts = not_yet_visited(context, wanted)
    if not context.resumes:  # a host that has gone silent proves nothing
        earlier = context.facts.all(Inspection)
        yield from (gone(Inspection, each.host) for each in earlier if only in (None, each.host))
    deferred = {host.name for host in deferred_workers(context)}
    marked = context.network.results.checking([host.name for host in hosts])
    with marked, cancel.scope() as scope, scope.scope() as journal_scope:
        checks = {
            host.name: start_visit(context, host, scope, inspect=host.role is not Role.JUMP)
            if connections.may_log_in(host) and host.name not in deferred
            else connections.start_probe(host.name, scope, afresh=True)
            for host in hosts
        }
        reading: Future[Any] | None = None
        if (bootstrap := connections.plan.bootstrap) and only in (None, bootstrap.name):
            read = partial(journal.unless_ssh_works, context, checks.get(bootstrap.name))
            reading = spawn(partial(read, journal_scope), "journal")
        yield from answers(context, checks.values(), scope, reading)
    context.network.host_keys.save()


def deferred_workers(context: Context) -> list[Host]:
    """Return the workers if they are too many to inspect. Another collector logs in to them."""
    workers = [host for host in context.connections.plan.dialled if host.role is Role.WORKER]
    return workers if len(workers) > MOST_WORKERS and context.only_host is None else []


def start_visit(context: Context, host: Host, cancel: CancelToken, *, inspect: bool) -> Future[Any]:
    """Start the check's one login to a host. The future holds what was found there."""

    def use(link: SshConnection) -> list[Fact]:
        facts = list(source_address.seen_from(context, host, link, cancel))
        if inspect:
            facts += inspection.inspect(context, host, link, cancel)
        return [*facts, *agent.ask(context, host, link, cancel)]

    return context.connections.start_visit(host.name, use, cancel)


def answers(
    context: Context,
    checks: Collection[Future[Any]],
    cancel: CancelToken,
    optional: Future[Any] | None = None,
) -> Iterator[Fact]:
    """Yield the facts as they come. After a new plan, only logins that have begun are awaited."""
    replaced, pending = context.connections.replaced, {*checks, *filter(None, [optional])}
    while pending and not replaced.done():
        cancel.wait_any([*pending, replaced])
        for check in [check for check in pending if check.done()]:
            pending.remove(check)
            yield from check.result() or ()
    for check in [check for check in pending if check is not optional and not check.cancel()]:
        yield from cancel.wait(check) or ()


def not_yet_visited(context: Context, hosts: Sequence[Host]) -> list[Host]:
    """Leave out those that this check has logged in to, at an address that they still have."""
    if (since := context.resumes) is None:
        return list(hosts)
    return [
        host
        for host, reach in zip(*context.network.results.rows(hosts), strict=True)
        if not (
            reach.state is State.OK
            and reach.checked_at
            and reach.checked_at >= since
            and reach.best
            and any(known.address == reach.best.address for known in host.addresses)
        )
    ]


COLLECTOR = Collector("the hosts", collect, dials=True)
