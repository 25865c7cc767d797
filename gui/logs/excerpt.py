"""Holds the few hundred lines around the screen. Painting reads these, never the log."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject, Signal

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.logview.blocks import BLOCK
from bootmedic.core.logview.index import Extent
from bootmedic.core.logview.reader import LogReader, ShownLine, Stretch
from bootmedic.gui.background import Task

Locate = Callable[[LogReader, CancelToken], int]

_AHEAD = 120
_KEPT = 600


class Excerpt(QObject):
    """The loaded part of a log. A row is a line, or a piece of a wrapped one; `top` is a row."""

    changed = Signal()
    arrived = Signal(object)  # at the line that `go` was asked to reveal

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.reader: LogReader | None = None
        self.lines: list[ShownLine] = []
        self.start = self.end = self.size = self.top = 0
        self.height, self.wrap_at = 1, 0
        self.following = False
        self.going, self.extending = Task(self, reads="The log"), Task(self, reads="The log")
        self._first_rows = [0]  # of each line, and of the one after the last
        self._indexed = 0
        self._stuck = False  # to the end

    @property
    def rows(self) -> int:
        return self._first_rows[-1]

    @property
    def lowest_top(self) -> int:
        return max(self.rows - self.height, 0)

    @property
    def whole(self) -> bool:
        return self.start == 0 and self.end >= self.size

    @property
    def at_end(self) -> bool:
        return self.end >= self.size and self.top >= self.lowest_top

    @property
    def sticking(self) -> bool:
        return self.following and self._stuck

    @property
    def top_offset(self) -> int:
        return self.at_row(self.top)[0].offset if self.lines else self.start

    def at_row(self, row: int) -> tuple[ShownLine, int]:
        """Return the line in that row, and the column at which the row begins."""
        row = max(min(row, self.rows - 1), 0)
        position = bisect_right(self._first_rows, row) - 1
        return self.lines[position], (row - self._first_rows[position]) * self.wrap_at

    def on_screen(self) -> Iterator[tuple[ShownLine, int]]:
        return map(self.at_row, range(self.top, min(self.top + self.height + 1, self.rows)))

    def position_of(self, offset: int) -> int:
        """Return the position of the line that starts there, or else of the one before."""
        return max(bisect_right(self.lines, offset, key=lambda line: line.offset) - 1, 0)

    def shows(self, offset: int) -> bool:
        return any(line.offset == offset for line, _ in list(self.on_screen())[: self.height])

    def read(self, reader: LogReader | None) -> None:
        """Switch to another log or filter. Nothing is shown until `go`."""
        self.going.stop()
        self.extending.stop()
        self.reader, self.start, self.end, self.size, self._indexed = reader, 0, 0, 0, 0
        self._set_lines([])
        self._move(0)

    def go(self, locate: Locate, *, reveal: bool = False, to_end: bool = False) -> None:
        """Put the line that holds an offset at the top, or with `reveal` a little lower."""
        if not (reader := self.reader):
            return
        self.extending.stop()
        self._stuck, height = to_end, self.height

        def work(cancel: CancelToken) -> tuple[Stretch, Stretch]:
            offset = reader.start_of(locate(reader, cancel), cancel)
            below = reader.after(offset, height + 1, cancel)
            needs_above = reveal or len(below.lines) < height
            above = reader.before(offset, height, cancel) if needs_above else None
            return above or Stretch([], offset, offset), below

        def done(stretches: tuple[Stretch, Stretch]) -> None:
            above, below = stretches
            self.start, self.end = above.start, below.end
            self.size = max(self.size, self.end)
            self._set_lines(above.lines + below.lines)
            row = self._first_rows[len(above.lines)]
            margin = self.height // 3 if reveal else 0
            self._move(self.rows if to_end else row - margin)
            if reveal and below.lines:
                self.arrived.emit(below.lines[0])

        self.going.start(work, done)
        self.changed.emit()

    def go_to_offset(self, offset: int, *, reveal: bool = False) -> None:
        self.go(lambda *_: offset, reveal=reveal)

    def go_to_line(self, number: int) -> None:
        self.go(lambda reader, cancel: reader.index.offset_of(number, cancel), reveal=True)

    def go_to_end(self) -> None:
        self.go(lambda reader, _: reader.data.size(), to_end=True)

    def scroll_to(self, row: int) -> None:
        self.going.stop()
        self._stuck = row >= self.lowest_top and self.end >= self.size
        self._move(row)

    def bring_into_view(self, offset: int, column: int = 0) -> None:
        row = self._first_rows[self.position_of(offset)] + (self.wrap_at and column // self.wrap_at)
        self.scroll_to(min(max(self.top, row - self.height + 1), row))

    def reshape(self, height: int, wrap_at: int) -> None:
        if (height, wrap_at) != (self.height, self.wrap_at):
            position = self.position_of(self.top_offset)
            self.height, self.wrap_at = height, wrap_at
            self._set_lines(self.lines)
            self._move(self.rows if self.sticking else self._first_rows[position])

    def take_extent(self, extent: Extent) -> None:
        self.size, self._indexed = max(extent.size, self.end), extent.indexed
        if self.sticking and self.size - self.end > BLOCK and not self.going.busy:
            self.go_to_end()
        else:
            self._move(self.top)

    def _set_lines(self, lines: list[ShownLine]) -> None:
        self.lines, self._first_rows = lines, [0]
        for line in lines:
            rows = max(-(-len(line.text) // self.wrap_at), 1) if self.wrap_at else 1
            self._first_rows.append(self._first_rows[-1] + rows)

    def _move(self, top: int) -> None:
        self.top = max(min(top, self.lowest_top), 0)
        if self.reader and not self.going.busy and not self.extending.busy:
            self._read_ahead(self.reader)
        self.changed.emit()

    def _read_ahead(self, reader: LogReader) -> None:
        position, lines, end = self.position_of(self.top_offset), self.lines, self.end
        if end < self.size and len(lines) - position < self.height + _AHEAD:
            # The last line may have been half written, and new ones may show others to be secret.
            again = [line.offset for line in lines if line.offset >= self.size - BLOCK]
            start, most = min(again, default=end), len(again) + _AHEAD
            self.extending.start(
                lambda cancel: reader.after(reader.start_of(start, cancel), most, cancel),
                self._append,
            )
        elif self.start > 0 and position < _AHEAD:
            self.extending.start(partial(reader.before, self.start, _AHEAD), self._prepend)
        elif any(not line.number and line.end <= self._indexed for line in lines):
            self.extending.start(lambda _: reader.numbered(lines), self._replace)

    def _append(self, stretch: Stretch) -> None:
        if stretch.end <= self.end:  # it has shrunk, as the index is about to tell
            self.size = self.end
            self._move(self.top)
            return
        self.end, self.size = stretch.end, max(self.size, stretch.end)
        lines = [line for line in self.lines if line.offset < stretch.start] + stretch.lines
        if (spare := min(len(lines) - _KEPT, self.position_of(self.top_offset) - _AHEAD)) > 0:
            self.start, lines = lines[spare].offset, lines[spare:]
        self._replace(lines)

    def _prepend(self, stretch: Stretch) -> None:
        self.start, lines = stretch.start, stretch.lines + self.lines
        kept = len(stretch.lines) + self.position_of(self.top_offset) + self.height + _AHEAD
        if len(lines) > (kept := max(kept, _KEPT)):
            self.end, lines = lines[kept].offset, lines[:kept]
        self._replace(lines)

    def _replace(self, lines: list[ShownLine]) -> None:
        """Replace the lines, keeping the same row at the top."""
        offset = self.top_offset
        within = self.top - self._first_rows[self.position_of(offset)]
        self._set_lines(lines)
        top = self._first_rows[self.position_of(offset)] + within
        self._move(self.rows if self.sticking else top)
