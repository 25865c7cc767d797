"""Maps line numbers to offsets. One count is kept for each 64 KB, so a gigabyte takes 128 KB."""

import threading
from array import array
from bisect import bisect_left
from dataclasses import dataclass

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.logview.blocks import line_start
from bootmedic.core.sources.logs.data import LogData

_STEP = 1 << 16
_BATCH = 16 << 20
_REMEMBERED = 256


@dataclass(frozen=True, slots=True)
class Extent:
    """The size of a log, and how much of it is indexed."""

    size: int = 0
    indexed: int = 0
    lines: int = 0  # in the part that is indexed
    rewrites: int = 0  # how often the log was truncated or replaced

    @property
    def complete(self) -> bool:
        return self.indexed >= self.size


class LineIndex:
    """Counts a log's lines in steps. Any thread may advance it or query it."""

    def __init__(self, data: LogData) -> None:
        self._data = data
        self._lock = threading.Lock()
        self._endings_before = array("Q", [0])  # of each step
        self._last_bytes = b""
        self.extent = Extent(data.size())

    def advance(self, cancel: CancelToken) -> Extent:
        """Index some more, or start again if what was indexed has changed."""
        with self._lock:
            size, indexed, rewrites = self._data.size(), self.extent.indexed, self.extent.rewrites
            if self._bytes_before(indexed) != self._last_bytes:
                self._endings_before, self._last_bytes = array("Q", [0]), b""
                self.extent = Extent(size, rewrites=rewrites + 1)
            elif size > indexed:
                counted = self._count(min(size, indexed + _BATCH), cancel)
                self.extent = Extent(size, *counted, rewrites)
            else:
                self.extent = Extent(indexed, indexed, self.extent.lines, rewrites)
            return self.extent

    def number_at(self, offset: int) -> int | None:
        """Return the number of the line that starts here, if the index has come this far."""
        step, within = divmod(offset, _STEP)
        counts = self._endings_before
        if step >= len(counts):
            return None
        return counts[step] + self._data.read_at(step * _STEP, within).count(b"\n") + 1

    def offset_of(self, number: int, cancel: CancelToken) -> int:
        """Return where that line starts, or the last one, indexing as far as needed."""
        while self.extent.lines < number:
            if self.advance(cancel).complete:
                break
        extent, counts = self.extent, self._endings_before
        if number > extent.lines:
            return line_start(self._data, extent.indexed - 1, cancel)
        if number <= 1:
            return 0
        step = bisect_left(counts, number - 1) - 1
        chunk = self._data.read_at(step * _STEP, _STEP)
        return step * _STEP + len(chunk) - len(chunk.split(b"\n", number - 1 - counts[step])[-1])

    def _count(self, stop: int, cancel: CancelToken) -> tuple[int, int]:
        counts = self._endings_before
        offset, endings = (len(counts) - 1) * _STEP, counts[-1]
        while offset < stop:
            cancel.check()
            chunk = self._data.read_at(offset, min(_STEP, stop - offset))
            offset += len(chunk)
            # `replace` finds the endings with memchr; `count` looks at one byte at a time.
            endings += len(chunk) - len(chunk.replace(b"\n", b""))
            if len(chunk) < _STEP:
                break
            counts.append(endings)
        self._last_bytes = self._bytes_before(offset)
        return offset, endings + (self._last_bytes[-1:] not in (b"", b"\n"))

    def _bytes_before(self, offset: int) -> bytes:
        length = min(offset, _REMEMBERED)
        return self._data.read_at(offset - length, length)
