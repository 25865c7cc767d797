"""Defines the detectors' interface, and what they report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

MASK = b"[redacted]"
# The most text that one secret is judged by. A longer encoded blob is masked unread.
LONGEST = 128 << 10
UNREADABLE = "encoded data that cannot be inspected"
# What a container's log or the journal, in any of its formats, puts before a line, if anything.
STAMP = (
    rb"(?:[0-9-]{10}T[0-9:]{8}\.[0-9]{9}\S++ (?:std(?:out|err) [FP] )?"
    rb"|(?:(?:[A-Z][a-z]{2} [ 0-9][0-9] |[0-9-]{10}T)[0-9:]{8}\S*+"
    rb"|[A-Z][a-z]{2} [0-9-]{10} [0-9:]{8} \S++|\[ *+[0-9.]++\]) \S++ [^\s:]++: )?"
)

Span = tuple[int, int]


class Found(NamedTuple):
    """The position and kind of one secret."""

    start: int
    end: int
    kind: str
    parts: tuple[Span, ...] = ()  # if what lies between them, such as journal stamps, may stay
    mask: bytes = MASK
    one_value: bool = False  # in JSON it ends with its string, even if its own quote is left open


class TooCostly(Exception):
    """An encoding is nested too deeply, or unpacks to too much."""


@dataclass(frozen=True, slots=True)
class Place:
    """A line in which a detector's trigger may start. The detector may read beyond it."""

    data: bytes
    start: int
    end: int
    scan_decoded: Callable[[bytes], list[Found]]  # searches a decoding; raises TooCostly
    unfinished: Callable[[int], None]  # takes the start of what the end of the data cuts short


# The secrets, and how far the text is dealt with, so that no detector reads it twice.
Outcome = tuple[list[Found], int]


@dataclass(frozen=True)
class Detector:
    """A quick pattern that picks lines, and the function that finds secrets in them."""

    trigger: bytes  # for RE2: matches near anything that `scan` would find
    scan: Callable[[Place], Outcome]
    weak_trigger: bytes = b""  # too common to be a trigger, but enough on another detector's line


class Trigger:
    """An RE2 pattern over bytes, compiled at its first use."""

    def __init__(self, pattern: bytes) -> None:
        self.pattern = pattern

    @cached_property
    def _compiled(self) -> Any:
        return re2.compile(self.pattern, re2_options())

    def first(self, data: bytes, start: int, end: int) -> Span | None:
        match = self._compiled.search(data, start, end) if start < end else None
        return match.span() if match else None

    def starts(self, data: bytes, start: int, end: int) -> Iterator[int]:
        """Yield the start of every match, overlapping ones too."""
        while hit := self.first(data, start, end):
            yield hit[0]
            start = hit[0] + 1


def re2_options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.log_errors = False  # RE2 would print the pattern, which holds parts of secrets
    options.max_mem = 64 << 20
    return options


def re2_reason(error: Exception) -> str:
    words = error.args[0]
    return words.decode(errors="replace") if isinstance(words, bytes) else str(words)


def any_literal(literals: set[bytes]) -> bytes:
    # Sorted, because RE2 merges the common beginnings of neighbours only.
    spelt = (b"".join(b"\\x%02x" % byte for byte in literal) for literal in sorted(literals))
    return b"|".join(spelt) or rb"[^\x00-\xff]"


def line_end(data: bytes, position: int) -> int:
    """Return the position after the line's newline, or the end of the data."""
    return data.find(b"\n", position) + 1 or len(data)
