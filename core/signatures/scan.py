"""Runs the rules over a log of any size, a block at a time.

A short log is read record by record. In a long one RE2 finds the lines that matter, and errors
that no rule knows are sought near its end: only those can still be happening.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from typing import IO

from bootmedic.core import text
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.log_lines import time_of
from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.logs import LogFile, LogKind, ScannedLog
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.signatures import searching
from bootmedic.core.signatures.log_reading import LogReading
from bootmedic.core.signatures.markers import method_of, tool_of
from bootmedic.core.signatures.results import Results
from bootmedic.core.signatures.rulebook import Rulebook
from bootmedic.core.sources.records.joining import Record, records
from bootmedic.core.sources.records.unwrapping import plain_quotes

_SHORT = 128 << 10
_TAIL = 512 << 10
_HEAD = 4 << 10
_STAMPED_WITHIN = 16 << 10  # of either end
_MOST_KINDS = 40  # of error, in a log's tail
_TYPOGRAPHY = (b"\xc2\xa0", b"\xe2\x80")  # no-break spaces and curly quotes, as in a paste
_NEEDS_CONTEXT = (b".service: ", b"Caused by:")
_DIGITS = b"0123456789abcdef"


@dataclass(frozen=True)
class Scanner:
    """Reads logs with one case's rules and redactor. It can be pickled for a worker process."""

    rulebook: Rulebook
    redactor: Redactor
    cluster: Cluster | None
    now: datetime
    began: datetime | None = None  # of the attempt; it tells the year better than a file's date

    def scan(
        self, file: LogFile, stream: IO[bytes], cancel: CancelToken, first_line: int = 1
    ) -> ScannedLog:
        """Read the stream to its end. Lines before `first_line` do not count."""
        written = file.modified or self.now
        if self.began:
            written = min(self.began + timedelta(days=90), max(self.now, self.began))
        reading = LogReading(self.rulebook, file.kind, self.cluster, written)
        blocks = map(_plain, text.blocks(stream))
        head = next(blocks, b"")
        short = len(head) <= _SHORT and file.kind is not LogKind.CONTAINER
        whole = short or file.kind is LogKind.INSTALLER
        lines, tail = 0, b""
        for block in chain([head], blocks):
            cancel.check()
            if whole:
                found = records(block.decode(errors="replace").split("\n")[:-1], lines + 1)
            else:
                found = self._candidates(block, lines)
            for record in found:
                cancel.check()
                if record.head.number >= first_line:
                    reading.read(record, suspect=whole and record.reports_error)
            lines += block.count(b"\n")
            tail = block if len(block) >= _TAIL else tail[-_TAIL:] + block
        if not whole:
            _read_last_errors(reading, tail[-_TAIL:], lines, written)
        opening = head[:_HEAD].decode(errors="replace")
        results = Results(reading, self.rulebook, self.redactor)
        return ScannedLog(
            file,
            results.hits(),
            lines,
            ended_at=_first_time(tail[-_STAMPED_WITHIN:].split(b"\n")[::-1], written),
            began_at=_first_time(head[:_STAMPED_WITHIN].split(b"\n"), written),
            unknown=results.unknown(),
            clues=results.clues(),
            proofs=results.proofs(),
            method=method_of(file, opening),
            tool=tool_of(file, opening),
        )

    def _candidates(self, block: bytes, number: int) -> Iterator[Record]:
        counted = read_until = 0
        for start, end in searching.matching_lines(self.rulebook.candidates, block):
            if not self.rulebook.tells(line := block[start:end]):
                continue
            number, counted = number + block.count(b"\n", counted, end), end
            if number > read_until:
                follows = any(mark in line for mark in _NEEDS_CONTEXT) and b"ucce" not in line
                read = searching.record_around if follows else searching.records_at
                for record in read(block, start, number):
                    read_until = record.entries[-1].number
                    yield record


def _read_last_errors(reading: LogReading, tail: bytes, lines: int, written: datetime) -> None:
    """Count the unknown errors in the tail. Lines that differ only in digits are judged once."""
    kinds: dict[bytes, list[int]] = {}
    for start, end in searching.error_lines(tail):
        if start or len(tail) < _TAIL:  # the first line of a tail is cut
            kind = tail[start:end].translate(None, _DIGITS)
            kinds[kind] = kinds.pop(kind, [])  # the latest last
            kinds[kind].append(start)
    found: list[tuple[int, Record]] = []
    # A busy program's passing errors must not crowd out another's constant one.
    earlier, latest = (every := list(kinds.values()))[:-_MOST_KINDS], every[-_MOST_KINDS:]
    constant = sorted((starts for starts in earlier if len(starts) > 2), key=len)[-_MOST_KINDS:]
    for starts in (*constant, *latest):
        number = lines - tail.count(b"\n", starts[-1]) + 1
        record = next(searching.records_at(tail, starts[-1], number), None)
        if record and record.reports_error and reading.is_unknown(record):
            found += ((start, record) for start in starts)
    reading.count_repeats(
        (record, time_of(tail[start : start + 80].decode("latin-1"), written))
        for start, record in sorted(found, key=lambda each: each[0])
    )


def _plain(block: bytes) -> bytes:
    if block.isascii() or not any(mark in block for mark in _TYPOGRAPHY):
        return block
    return plain_quotes(block.decode(errors="replace")).encode()


def _first_time(lines: Iterable[bytes], written: datetime) -> datetime | None:
    stamps = (time_of(line[:200].decode("latin-1"), written) for line in lines)
    return next(filter(None, stamps), None)
