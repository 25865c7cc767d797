"""Turns a log that a collector fetched from a host or an API into facts."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from bootmedic.core.collectors.facts import Fact, found
from bootmedic.core.collectors.protocol import FileContext
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.host import Host
from bootmedic.core.model.logs import LogFile, LogKind, ScannedLog
from bootmedic.core.signatures.rulebook import Rulebook, load_rulebook
from bootmedic.core.signatures.scan import Scanner


@dataclass(frozen=True, slots=True)
class FetchedLog:
    """A log that is held in memory. `content` is as it was sent, so with any secrets."""

    scanned: ScannedLog
    content: bytes = field(repr=False)


def fetched_log(
    context: FileContext,
    host: Host | None,
    name: str,
    kind: LogKind,
    content: bytes,
    *,
    live: bool = False,
) -> Iterator[Fact]:
    """Yield the log, which replaces its namesake. An empty one only empties an earlier one."""
    owner = host.name if host else "cluster"
    log_id = f"{owner}/{name}"
    if content.strip() or context.facts.get(FetchedLog, log_id) is not None:
        host_name, role = (host.name, host.role) if host else (None, None)
        file = LogFile(log_id, f"{owner}: {name}", kind, host_name, role, live=live)
        yield scanned(context, file, content)


def scanned(context: FileContext, file: LogFile, content: bytes) -> Fact:
    """Scan a log whose lines are of today, and return it as a fact."""
    rulebook = context.facts.get(Rulebook) or load_rulebook(context.rules_folder)
    scanner = Scanner(rulebook, context.redactor, context.directory.cluster, context.now())
    [log] = context.run_job(partial(_scan, scanner, file, content), CancelToken())
    return found(FetchedLog(log, content), file.id, needs_redaction=False)


def _scan(scanner: Scanner, file: LogFile, content: bytes, cancel: CancelToken) -> list[ScannedLog]:
    return [scanner.scan(replace(file, size=len(content)), io.BytesIO(content), cancel)]
