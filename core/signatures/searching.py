"""Finds the few records that matter in a block of a large log, without reading the others."""

from collections.abc import Iterator
from typing import Any

from bootmedic.core.signatures.patterns import any_of
from bootmedic.core.sources.records.joining import LOOK_BACK, Record, records

_ERRORS = any_of(
    [
        r"[EF]\d{4} \d\d:\d\d:\d\d",
        r'level"?[=:] ?"?(?:error|fatal)',
        r"(?:^|Z |\]:? )(?:[Ee]rror|ERROR|[Ff]atal|FATAL|panic)[:\t ]",
        r"\tERROR\t|\[ERROR\]|<error>",
    ]
)
_LONGEST_REACH = 64 << 10  # of a record, on either side of its line


def matching_lines(pattern: Any, block: bytes, start: int = 0) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each line that has a match."""
    while found := pattern.search(block, start):
        at = found.start()
        start = block.find(b"\n", at) + 1
        yield block.rfind(b"\n", 0, at) + 1, start


def error_lines(block: bytes) -> Iterator[tuple[int, int]]:
    return matching_lines(_ERRORS, block)


def records_at(block: bytes, start: int, number: int) -> Iterator[Record]:
    """Yield the records that begin in the line at `start`: one, unless it wraps others."""
    return records(_lines_from(block, start), number, until=number)


def record_around(block: bytes, start: int, number: int) -> Iterator[Record]:
    """Yield the record that the line at `start` is part of, by reading the lines before it."""
    begin, first = start, number
    while begin and number - first < LOOK_BACK and start - begin < _LONGEST_REACH:
        begin, first = block.rfind(b"\n", 0, begin - 1) + 1, first - 1
    for record in records(_lines_from(block, begin), first, until=number):
        if record.entries[-1].number >= number:
            yield record


def _lines_from(block: bytes, start: int) -> Iterator[str]:
    while (end := block.find(b"\n", start)) >= 0:
        yield block[start : min(end, start + _LONGEST_REACH)].decode(errors="replace")
        start = end + 1
