"""Merges the notable lines of all logs, and the findings, in order of time."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.log_lines import time_of
from bootmedic.core.logview.blocks import RawLine, forward, line_start, without_colours
from bootmedic.core.logview.levels import Level, level_of, pattern_for
from bootmedic.core.logview.marks import log_of
from bootmedic.core.logview.masking import Masker
from bootmedic.core.logview.query import compile_search
from bootmedic.core.model.finding import Severity
from bootmedic.core.model.logs import LogFile, LogKind, ScannedLog
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.sources.logs.data import LogData

MOST_LOGS = 100
MOST_EVENTS = 2000
MOST_OF_A_LOG = 200
LAST_BYTES = 16_000_000

_KINDS = (LogKind.INSTALLER, LogKind.JOURNAL, LogKind.CONSOLE, LogKind.OTHER, LogKind.CONTAINER)
_MILESTONE = (
    r"OpenShift Installer |Creating infrastructure resources|Waiting up to |API v\S+ up"
    r"|Bootstrap status: complete|Destroying the bootstrap resources|It is now safe to remove"
    r"|Cluster is initialized|Install complete!|Pulling debug logs|Bootstrap gather logs captured"
    r"|Uninstallation complete"
)
_MILESTONES = re.compile(_MILESTONE.encode())
_NOTABLE = compile_search(f"{pattern_for(Level.WARNING)}|{_MILESTONE}")
_VARYING = re.compile(rb"[0-9a-f]*[0-9][0-9a-f]*")
# The time, host and level have columns of their own.
_PREFIX = re.compile(
    r'^(?:time="[^"]*" level=\w+ msg="?(?P<message>.*?)"?$'
    r"|[A-Z][a-z]{2} +\d\d? [\d:.]+ \S+ "
    r"|\d{4}-\d\d-\d\dT\S+ (?:std(?:out|err) [FP] |\S+ (?=\S+\[\d+\]: ))?)"
)
_KLOG_PREFIX = re.compile(r"\b[IWEF]\d{4} [\d:.]+ +\d+ \S+\] ")


@dataclass(frozen=True, slots=True)
class Event:
    """A finding, with a severity and a line number; or a log line, with a level and offset."""

    time: datetime
    file: LogFile
    text: str
    level: Level = Level.INFO  # INFO is a milestone
    severity: Severity | None = None
    offset: int | None = None
    line: int | None = None
    count: int = 1


@dataclass(frozen=True, slots=True)
class LogEvents:
    """The events of one log. With `partial`, some were left out."""

    file: LogFile
    events: tuple[Event, ...] = ()
    untimed: int = 0  # warnings and errors with no time stamp
    partial: bool = False


def worth_reading(logs: Iterable[ScannedLog]) -> list[LogFile]:
    """Return the logs that are streams of events, the most telling first."""
    streams = [log for log in logs if log.file.kind in _KINDS]
    streams.sort(
        key=lambda log: (
            log.file.kind is not LogKind.INSTALLER,
            not log.hits,
            _KINDS.index(log.file.kind),
        )
    )
    return [log.file for log in streams]


def events_of(
    file: LogFile, data: LogData, redactor: Redactor, now: datetime, cancel: CancelToken
) -> LogEvents:
    """Collect a log's events. Lines that differ only in numbers count as the first of them."""
    size = data.size()
    start = line_start(data, max(size - LAST_BYTES, 0), cancel)
    events: dict[object, Event] = {}
    repeats: dict[object, int] = {}
    room = dict.fromkeys(Level, MOST_OF_A_LOG)  # so that warnings cannot crowd out errors
    untimed, partial = 0, start > 0
    for line, level, text in _notable(file, data, start, redactor, cancel):
        plain = without_colours(line.head[:400])
        if not (time := time_of(plain.decode(errors="replace"), file.modified or now)):
            untimed += 1
            continue
        key = line.offset if level is Level.INFO else (level, _VARYING.sub(b"", plain))
        if key in events:
            repeats[key] += 1
        elif room[level]:
            room[level] -= 1
            events[key] = Event(time, file, _message(text(line)), level, offset=line.offset)
            repeats[key] = 1
        else:
            partial = True
    folded = tuple(replace(event, count=repeats[key]) for key, event in events.items())
    return LogEvents(file, folded, untimed, partial)


def _notable(
    file: LogFile, data: LogData, start: int, redactor: Redactor, cancel: CancelToken
) -> Iterator[tuple[RawLine, Level, Callable[[RawLine], str]]]:
    has_milestones = file.kind in (LogKind.INSTALLER, LogKind.OTHER)
    for block in forward(data, start, data.size(), cancel):
        text = Masker(data, block, redactor).text
        for line in block.lines(_NOTABLE):
            cancel.check()
            if (level := level_of(line.head)) >= Level.WARNING:
                yield line, level, text
            elif has_milestones and _MILESTONES.search(line.head):
                yield line, Level.INFO, text


def _message(text: str) -> str:
    text = _PREFIX.sub(lambda match: (match["message"] or "").replace('\\"', '"'), text)
    return _KLOG_PREFIX.sub("", text, count=1)


def findings_in_time(diagnosis: Diagnosis) -> tuple[list[Event], list[str]]:
    """Return an event for each finding that cites a log, and the titles of any without a time."""
    snapshot = diagnosis.snapshot
    logs = {log.file.id: log for log in snapshot.logs}
    events, untimed = [], []
    for finding in diagnosis.findings:
        cited = [(logs[log_of(each)], each) for each in finding.evidence if log_of(each) in logs]
        firsts = []
        for log, evidence in cited:
            line, time = (
                evidence.line,
                time_of(evidence.text, log.file.modified or snapshot.taken_at),
            )
            for hit in log.hits:
                if evidence.line in (hit.first.number, hit.last.number) and hit.first.time:
                    line, time = hit.first.number, hit.first.time
            if time:
                firsts.append(Event(time, log.file, finding.title, line=line))
        if firsts:
            first = min(firsts, key=lambda event: event.time)
            events.append(replace(first, severity=finding.severity, count=finding.count or 1))
        elif cited:
            untimed.append(finding.title)
    return events, untimed


def merged(findings: Sequence[Event], logs: Iterable[LogEvents]) -> tuple[list[Event], int]:
    """Return the events in order of time, and how many were dropped, warnings first."""
    events = [event for log in logs for event in log.events]
    events.sort(key=lambda event: (Level.INFO, Level.ERROR, Level.WARNING).index(event.level))
    kept = sorted([*findings, *events[:MOST_EVENTS]], key=lambda event: event.time)
    return kept, max(len(events) - MOST_EVENTS, 0)
