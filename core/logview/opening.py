"""Opens a case's logs for viewing, and follows a live one. Functions may block."""

from collections.abc import Callable
from contextlib import closing

from bootmedic.core.case.case import Case
from bootmedic.core.collectors.fetched_logs import FetchedLog, scanned
from bootmedic.core.collectors.logs import scans_in
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, reason
from bootmedic.core.model.history import Purpose
from bootmedic.core.sources.logs.data import MOST_IN_MEMORY, FileData, LogData, MemoryData
from bootmedic.core.sources.logs.source import LogSource
from bootmedic.core.ssh.inspection import follow_command
from bootmedic.core.ssh.session import lines_of


def open_log(case: Case, log_id: str, cancel: CancelToken) -> LogData:
    """Return a log's bytes, which the caller closes. Raises BootmedicError."""
    if case.scheduler.facts.get(FetchedLog, log_id):
        return MemoryData(_content_of(case, log_id))
    try:
        for scan in scans_in(case.scheduler.facts):
            holds_it = any(log.file.id == log_id for log in scan.logs)
            if holds_it and (data := _open(scan.source, log_id, cancel)):
                return data
    except OSError as error:
        raise BootmedicError(
            f"{log_id} could not be read: {reason(error)}.", "Check again."
        ) from error
    raise BootmedicError(f"{log_id} is no longer there.", "Check again.")


def follow_log(case: Case, log_id: str, cancel: CancelToken) -> None:
    """Append a live host's new lines until cancelled. Raises BootmedicError."""
    log = case.scheduler.facts.get(FetchedLog, log_id)
    command = follow_command(log_id.partition("/")[2])
    if log is None or command is None or log.scanned.file.host is None:
        raise BootmedicError("This log cannot be followed.", "Check again to read it afresh.")
    file, host = log.scanned.file, case.host(log.scanned.file.host)
    with (
        closing(case.connect(host, Purpose.LOGS, cancel)) as link,
        case.scheduler.reserving(FetchedLog, log_id) as record,
    ):
        content = _content_of(case, log_id)()
        for block in lines_of(link, command, cancel):
            if len(content) > MOST_IN_MEMORY:
                content = content[content.find(b"\n", MOST_IN_MEMORY // 2) + 1 :]
            content += block
            record(scanned(case.context(), file, content))
            cancel.sleep(0.2 + len(content) / 50e6)  # each round scans all of it


def _content_of(case: Case, log_id: str) -> Callable[[], bytes]:
    def content() -> bytes:
        log = case.scheduler.facts.get(FetchedLog, log_id)
        return log.content if log else b""

    return content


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
