"""Looks at a host from the inside, over a login that is open already."""

from collections.abc import Iterator
from datetime import timedelta

from bootmedic.core.collectors.facts import Fact, found, gone
from bootmedic.core.collectors.fetched_logs import FetchedLog, fetched_log
from bootmedic.core.collectors.protocol import Collector, Context, FileContext
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.host import Host
from bootmedic.core.model.progress import Outcome
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.inspection import inspection_command
from bootmedic.core.ssh.inspection_output import InspectionOutput
from bootmedic.core.ssh.session import output_of

_SCRIPT_SECONDS = 14  # if every step of it ran out of time
_LONGEST_SILENCE = timedelta(hours=1)  # of an installer that is still waiting


def inspect(
    context: Context, host: Host, link: SshConnection, cancel: CancelToken
) -> Iterator[Fact]:
    """Yield the host's state and logs, in place of those that it sent before."""
    directory, asked = context.directory, context.now()
    command = inspection_command(
        host,
        context.hosts,
        directory.cluster,
        directory.config,
        whole_journal=context.whole_journals,
    )
    try:
        printed = output_of(link, command, _SCRIPT_SECONDS + context.timeout, cancel)
    except BootmedicError:  # it allows no commands, or the link is lost
        cancel.check()
        return
    answered, output = context.now(), InspectionOutput(printed)
    if inspection := output.inspection(host, asked, answered):
        yield found(inspection, host.name)
    sent = set()
    for name, kind, content in output.logs():
        for fact in fetched_log(context, host, name, kind, content, live=True):
            sent.add(fact.key)
            yield fact
    for file in (log.scanned.file for log in context.facts.all(FetchedLog)):
        if sent and file.live and file.host == host.name and file.id not in sent:
            yield gone(FetchedLog, file.id)


def is_installing(context: FileContext) -> bool:
    """Whether the installer seems to be running still."""
    progress = context.directory.progress
    logged = progress.last_logged_at if progress.outcome is Outcome.UNFINISHED else None
    return logged is not None and context.now() - logged <= _LONGEST_SILENCE


def _follow_bootstrap(context: Context, cancel: CancelToken) -> Iterator[Fact]:
    """Inspect the bootstrap host over its connection as a jump, which costs no login."""
    bootstrap = context.connections.plan.bootstrap
    link = context.network.connected_jump(bootstrap.name) if bootstrap else None
    if bootstrap and link and context.connections.may_log_in(bootstrap):
        yield from inspect(context, bootstrap, link, cancel)


COLLECTOR = Collector(
    "the bootstrap host",
    _follow_bootstrap,
    watch_only=True,
    interval=lambda context, intervals: intervals.service if is_installing(context) else None,
)
