"""Walks a log's bytes in either direction, a block of whole lines at a time."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.sources.logs.data import LogData

BLOCK = 1 << 17
HEAD = 8000  # how much of one line is ever looked at
_COLOUR = re.compile(rb"\x1b\[[0-?]*+[ -/]*+[@-~]")


class RawLine(NamedTuple):
    """The position of one line, and its first bytes."""

    offset: int
    end: int  # where the next line starts
    head: bytes


class Block(NamedTuple):
    """Whole lines, or only the beginning of one enormous line."""

    offset: int
    end: int
    data: bytes

    def lines(self, pattern: Any = None) -> Iterator[RawLine]:
        """Yield every line, or those in which an RE2 pattern matches."""
        plain = without_colours(self.data) if pattern else self.data
        if len(plain) == len(self.data):
            return self._matching(pattern)
        if not pattern.search(plain):
            return iter(())
        pairs = zip(self._matching(None), plain.split(b"\n"), strict=False)
        return (line for line, text in pairs if pattern.search(text))

    def _matching(self, pattern: Any) -> Iterator[RawLine]:
        data, start = self.data, 0
        while start < len(data):
            if pattern:
                if not (match := pattern.search(data, start)):
                    return
                start = max(start, data.rfind(b"\n", start, match.start()) + 1)
                if start == len(data):
                    return
            stop = data.find(b"\n", start)
            end = self.end if stop < 0 else self.offset + stop + 1
            stop = len(data) if stop < 0 else stop
            yield RawLine(self.offset + start, end, data[start : min(stop, start + HEAD)])
            start = stop + 1


def without_colours(data: bytes) -> bytes:
    """Remove colour codes and carriage returns."""
    if b"\x1b" in data:
        data = _COLOUR.sub(b"", data)
    return data.replace(b"\r", b"") if b"\r" in data else data


def forward(data: LogData, start: int, stop: int, cancel: CancelToken) -> Iterator[Block]:
    """Yield the blocks from `start`, which is the start of a line, up to `stop`."""
    while start < stop and (chunk := data.read_at(start, min(BLOCK, stop - start))):
        cancel.check()
        whole = len(chunk) if start + len(chunk) >= stop else chunk.rfind(b"\n") + 1
        if whole:
            block = Block(start, start + whole, chunk[:whole])
        else:
            block = Block(start, _line_end(data, start + len(chunk), stop, cancel), chunk[:HEAD])
        yield block
        start = block.end


def backward(data: LogData, stop: int, cancel: CancelToken) -> Iterator[Block]:
    """Yield the blocks before `stop`, which is the end of a line, last first."""
    while stop > 0:
        cancel.check()
        start = max(stop - BLOCK, 0)
        chunk = data.read_at(start, stop - start)
        partial = chunk.find(b"\n", 0, -1) + 1 if start else 0
        if partial or not start:
            block = Block(start + partial, stop, chunk[partial:])
        else:
            start = line_start(data, start, cancel)
            block = Block(start, stop, data.read_at(start, HEAD))
        yield block
        stop = block.offset


def line_start(data: LogData, offset: int, cancel: CancelToken) -> int:
    """Return where the line that holds this byte starts."""
    while offset > 0:
        cancel.check()
        start = max(offset - BLOCK, 0)
        if (found := data.read_at(start, offset - start).rfind(b"\n")) >= 0:
            return start + found + 1
        offset = start
    return 0


def _line_end(data: LogData, offset: int, stop: int, cancel: CancelToken) -> int:
    while offset < stop and (chunk := data.read_at(offset, min(BLOCK, stop - offset))):
        cancel.check()
        if (found := chunk.find(b"\n")) >= 0:
            return offset + found + 1
        offset += len(chunk)
    return offset
