"""Every log of a case, scanned with the rules. Methods may block."""

from __future__ import annotations

import io
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, reason
from bootmedic.core.model.file_warning import FileWarning, Omission
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Host
from bootmedic.core.model.logs import LogFile, LogKind, ScannedLog
from bootmedic.core.model.rule import LogRule
from bootmedic.core.signatures.rulebook import Rulebook, load_rulebook
from bootmedic.core.signatures.scan import Scanner
from bootmedic.core.sources import names
from bootmedic.core.sources.logs.data import FileData, LogData, MemoryData
from bootmedic.core.sources.logs.discovery import find_sources
from bootmedic.core.sources.logs.omissions import grouped
from bootmedic.core.sources.logs.source import LogSource
from bootmedic.core.ssh.session import lines_of
from bootmedic.core.ssh.sftp_tree import ServerLost

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case


@dataclass
class _Read:
    source: LogSource
    basis: object = None  # what the scan depended on; None until it is whole
    logs: list[ScannedLog] = field(default_factory=list)
    warnings: list[FileWarning] = field(default_factory=list)


class CaseLogs:
    def __init__(self, case: Case) -> None:
        self.reading = False
        self._case = case
        self._rulebook: Rulebook | None = None
        self._reads: dict[str, _Read] = {}
        self._fetched: dict[str, tuple[ScannedLog, MemoryData]] = {}
        self._following: set[str] = set()
        self._turn = threading.Lock()

    @property
    def scanned(self) -> tuple[ScannedLog, ...]:
        on_disk = (log for read in list(self._reads.values()) for log in list(read.logs))
        return (*on_disk, *(log for _, (log, _) in sorted(self._fetched.copy().items())))

    @property
    def warnings(self) -> list[FileWarning]:
        broken = self._rulebook.warnings if self._rulebook else ()
        return [*broken, *(w for read in list(self._reads.values()) for w in list(read.warnings))]

    def rules_of(self, logs: tuple[ScannedLog, ...]) -> tuple[LogRule, ...]:
        rules = self._rulebook.rules if self._rulebook else {}
        hit = dict.fromkeys(hit.rule for log in logs for hit in log.hits)
        return tuple(rules[name] for name in hit if name in rules)

    def load_rules(self) -> Rulebook:
        folder = self._case.options.rules or self._case.environment.store.rules_folder
        self._rulebook = load_rulebook(folder)
        return self._rulebook

    def read(self, cancel: CancelToken) -> None:
        """Scan the files that are new or have changed."""
        directory = self._case.directory
        with self._turn, suppress(ServerLost):
            try:
                sources = find_sources(directory.location, directory.progress.started_at, cancel)
                gone = self._reads.keys() - {source.id for source in sources}
                self._reads = {s.id: self._reads.get(s.id) or _Read(s) for s in sources}
                for source in sources:
                    self._read(source, cancel)
            finally:
                was_reading, self.reading = self.reading, False
            if gone or was_reading:
                self._case.changed.set()

    def add(
        self, host: Host | None, name: str, kind: LogKind, data: bytes, *, live: bool = False
    ) -> None:
        """A log that was fetched just now. It replaces its namesake."""
        owner = host.name if host else "cluster"
        log_id = f"{owner}/{name}"
        if log_id in self._following or not (data.strip() or log_id in self._fetched):
            return
        file = LogFile(
            log_id,
            f"{owner}: {name}",
            kind,
            host.name if host else None,
            host.role if host else None,
            live=live,
        )
        held = self._fetched[log_id][1] if log_id in self._fetched else MemoryData()
        held.replace(data)
        self._scan_fetched(file, held)

    def drop_stale(self, before: Sequence[ScannedLog]) -> None:
        """A host that has been read again no longer has the logs that it did not send again."""
        old = {id(log) for log in before}
        live = [log for log, _ in self._fetched.copy().values() if log.file.live]
        fresh = {log.file.host for log in live if id(log) not in old}
        for log in live:
            if id(log) in old and log.file.host in fresh and log.file.id not in self._following:
                self._fetched.pop(log.file.id, None)

    def open(self, log_id: str, cancel: CancelToken) -> LogData:
        """The caller closes it. Raises BootmedicError."""
        if log_id in self._fetched:
            return self._fetched[log_id][1]
        try:
            for read in list(self._reads.values()):
                if any(log.file.id == log_id for log in read.logs) and (
                    data := _open(read.source, log_id, cancel)
                ):
                    return data
        except OSError as error:
            raise BootmedicError(
                f"{log_id} could not be read: {reason(error)}.", "Check again."
            ) from error
        raise BootmedicError(f"{log_id} is no longer there.", "Check again.")

    def follow(self, log_id: str, cancel: CancelToken) -> None:
        """Append a live host's new lines until cancelled. Raises BootmedicError."""
        case, (log, data) = self._case, self._fetched[log_id]
        command = case.inspector.follow_command(log_id.partition("/")[2])
        if command is None or log.file.host is None:
            raise BootmedicError("This log cannot be followed.", "Check again to read it afresh.")
        with closing(case.connect(case.host(log.file.host), Purpose.LOGS, cancel)) as link:
            self._following.add(log_id)
            try:
                for block in lines_of(link, command, cancel):
                    data.append(block)
                    self._scan_fetched(log.file, data)
                    cancel.sleep(0.2 + data.size() / 50e6)  # each round scans all of it
            finally:
                self._following.discard(log_id)

    def _scanner(self) -> Scanner:
        case, rulebook = self._case, self._rulebook or self.load_rules()
        cluster, began = case.directory.cluster, case.directory.progress.started_at
        return Scanner(rulebook, case.redactor, cluster, case.environment.now(), began)

    def _scan_fetched(self, file: LogFile, data: MemoryData) -> None:
        content = data.read_at(0, data.size())
        sized = replace(file, size=len(content))
        scanner = replace(self._scanner(), began=None)  # its lines are of today, not of the attempt
        self._fetched[file.id] = (scanner.scan(sized, io.BytesIO(content), CancelToken()), data)
        self._case.changed.set()

    def _read(self, source: LogSource, cancel: CancelToken) -> None:
        case, earlier, scanner = self._case, self._reads[source.id], self._scanner()
        first_line = case.directory.progress.first_line
        basis = (source.stamp, scanner.rulebook, scanner.cluster, first_line)
        if earlier.basis == basis:
            return
        # The first reading shows each log as it comes; a later one must not hide the earlier.
        read = _Read(source)
        if not earlier.logs:
            self._reads[source.id] = read
        warnings: list[FileWarning] = []
        for file, stream in source.logs(warnings.append, cancel):
            if file.kind is LogKind.RESOURCE:
                case.kube.take_resource(file, stream)
            else:
                start = first_line if file.id == names.LOG else 1
                read.logs.append(scanner.scan(file, stream, cancel, start))
            case.changed.set()
        read.warnings = list(grouped(w for w in warnings if w.kind is not Omission.WITHHELD))
        read.basis, self._reads[source.id] = basis, read
        case.changed.set()


def _open(source: LogSource, log_id: str, cancel: CancelToken) -> LogData | None:
    if path := source.local_path(log_id):
        file = path.open("rb", buffering=0)
        head = file.read(4096)
        if b"\0" not in head and (b"\n" in head or b"\r" not in head):
            return FileData(file)
        file.close()
    for found, stream in source.logs(lambda _: None, cancel):
        if found.id == log_id:
            return FileData.copy_of(stream, cancel)
    return None
