"""Scans the logs that the case holds as files, and reads the cluster objects among them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bootmedic.core.collectors import files
from bootmedic.core.collectors.facts import Fact, Facts, found, gone
from bootmedic.core.collectors.forwarded_tree import ForwardedTree
from bootmedic.core.collectors.protocol import Collector, FileContext
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.kube.dumps import Dump, read_dumps
from bootmedic.core.model.file_warning import FileWarning, Omission
from bootmedic.core.model.logs import LogKind, ScannedLog
from bootmedic.core.signatures.rulebook import Rulebook, load_rulebook
from bootmedic.core.signatures.scan import Scanner
from bootmedic.core.sources import names
from bootmedic.core.sources.locating.log_sources import find_sources
from bootmedic.core.sources.logs.omissions import grouped
from bootmedic.core.sources.logs.reading import StoredLogs
from bootmedic.core.sources.logs.source import LogSource
from bootmedic.core.sources.tree import ServerLost


@dataclass(frozen=True, eq=False)
class SourceScan:
    """The logs of one file, folder or archive, as the rules read them."""

    source: LogSource
    logs: tuple[ScannedLog, ...]
    warnings: tuple[FileWarning, ...] = ()
    basis: object = None  # what the scan depended on; None until it is whole


@dataclass(frozen=True, slots=True)
class SourceOrder:
    """The ids of the sources that are there now, in the order in which they are shown."""

    ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ResourceFile:
    """The cluster objects in one file."""

    id: str
    dumps: tuple[Dump, ...]


def scans_in(facts: Facts) -> list[SourceScan]:
    order = facts.get(SourceOrder) or SourceOrder(())
    return [scan for source in order.ids if (scan := facts.get(SourceScan, source))]


def collect(context: FileContext, cancel: CancelToken) -> Iterator[Fact]:
    """Scan the sources that are new or have changed."""
    directory, facts = context.directory, context.facts
    rulebook = facts.get(Rulebook) or load_rulebook(context.rules_folder)
    yield found(rulebook, needs_redaction=False)
    began, first_line = directory.progress.started_at, directory.progress.first_line
    scanner = Scanner(rulebook, context.redactor, directory.cluster, context.now(), began)
    with suppress(ServerLost):
        sources = find_sources(directory.location, began, cancel)
        ids = tuple(source.id for source in sources)
        yield found(SourceOrder(ids), needs_redaction=False)
        for source_id in {scan.source.id for scan in facts.all(SourceScan)}.difference(ids):
            yield gone(SourceScan, source_id)
        for source in sources:
            basis = (source.stamp, rulebook, directory.cluster, first_line)
            earlier = facts.get(SourceScan, source.id)
            if not (earlier and earlier.basis == basis):
                yield from _scan(context, source, scanner, basis, cancel)


def _scan(
    context: FileContext, source: LogSource, scanner: Scanner, basis: object, cancel: CancelToken
) -> Iterator[Fact]:
    earlier = context.facts.get(SourceScan, source.id)
    logs: list[ScannedLog] = []
    warnings: list[FileWarning] = []
    directory, portable = context.directory, source
    if isinstance(source, StoredLogs) and directory.location.remote_folder is not None:
        where = replace(source.where, tree=ForwardedTree(source.where.tree))
        portable = replace(source, where=where)
    job = partial(read_source, portable, scanner, directory.progress.first_line)
    for read in context.run_job(job, cancel):
        if isinstance(read, FileWarning):
            warnings.append(read)
        elif isinstance(read, ResourceFile):
            if read.dumps or context.facts.get(ResourceFile, read.id) is not None:
                yield found(read, read.id)
        else:
            logs.append(read)
            # The first reading shows each log as it comes; a later one must not hide the earlier.
            if not (earlier and earlier.logs):
                yield found(SourceScan(source, tuple(logs)), source.id, needs_redaction=False)
    whole = SourceScan(source, tuple(logs), tuple(grouped(warnings)), basis)
    yield found(whole, source.id, needs_redaction=False)


def read_source(
    source: LogSource, scanner: Scanner, first_line: int, cancel: CancelToken
) -> Iterator[ScannedLog | ResourceFile | FileWarning]:
    """Read every file of a source once. The installer's log counts from `first_line`."""
    warnings: list[FileWarning] = []
    for file, stream in source.logs(warnings.append, cancel):
        if file.kind is LogKind.RESOURCE:
            yield ResourceFile(file.id, tuple(read_dumps(file, stream)))
        else:
            yield scanner.scan(file, stream, cancel, first_line if file.id == names.LOG else 1)
    yield from (warning for warning in warnings if warning.kind is not Omission.WITHHELD)


def _load_rules(context: FileContext, cancel: CancelToken) -> Iterator[Fact]:
    yield found(load_rulebook(context.rules_folder), needs_redaction=False)


RULES = Collector("the rule files", _load_rules, applies=lambda context: True)
COLLECTOR = Collector(
    "the logs",
    collect,
    applies=lambda context: True,
    needs=(RULES,),
    interval=lambda context, intervals: intervals.environment,
    trigger=lambda context: files.files_in(context.facts),
)
