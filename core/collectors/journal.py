"""Reads the bootstrap host's journal from its gateway, while SSH to that host does not work."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from bootmedic.core.collectors.facts import Fact, found, gone
from bootmedic.core.collectors.fetched_logs import fetched_log
from bootmedic.core.collectors.protocol import Collector, Context
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.model.finding import Evidence
from bootmedic.core.model.logs import LogKind
from bootmedic.core.model.observation import Journal
from bootmedic.core.routing.journal_gateway import JournalGateway
from bootmedic.core.routing.race import PATIENCE

_LONGEST_LINE = 1000  # as evidence


def collect(context: Context, cancel: CancelToken) -> list[Fact]:
    return [gone(Journal)] if _ssh_works(context) else _read(context, cancel)


def unless_ssh_works(context: Context, ssh: Future[Any] | None, cancel: CancelToken) -> list[Fact]:
    """Read the journal beside the bootstrap host's SSH check: both ports may drop packets."""
    if ssh is not None:
        cancel.wait_any([ssh], PATIENCE)
    if ssh is None or ssh.done():
        return collect(context, cancel)
    with cancel.scope() as scope:
        reading = spawn(partial(_read, context, scope), "journal")
        cancel.wait_any([ssh])
        return [gone(Journal)] if _ssh_works(context) else cancel.wait(reading)


def _read(context: Context, cancel: CancelToken) -> list[Fact]:
    if (bootstrap := context.connections.plan.bootstrap) is None:
        return [gone(Journal)]
    if context.directory.config.no_journal_gateway:
        return [found(Journal(bootstrap.name, False, "this installer starts no journal gateway"))]
    credentials, logs = context.directory.credentials, list[Fact]()

    def keep(name: str, content: bytes) -> None:
        logs.extend(fetched_log(context, bootstrap, name, LogKind.JOURNAL, content))

    gateway = JournalGateway(context.connections, bootstrap.name, credentials, context.timeout)
    # Redacted before it is cut, or half a secret could be left.
    journal = context.redactor.record(gateway.read_journal(keep, cancel))
    return [*logs, found(replace(journal, sshd=_cut(journal.sshd), latest=_cut(journal.latest)))]


def _ssh_works(context: Context) -> bool:
    bootstrap = context.connections.plan.bootstrap
    return bootstrap is not None and context.network.results.works(bootstrap.name)


def _cut(lines: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
    return tuple(
        replace(line, text=f"{line.text[:_LONGEST_LINE]}…") if line.text[_LONGEST_LINE:] else line
        for line in lines
    )


COLLECTOR = Collector(
    "the bootstrap host's journal",
    collect,
    watch_only=True,  # a check reads it beside SSH
    interval=lambda context, intervals: intervals.service,
    trigger=_ssh_works,
)
