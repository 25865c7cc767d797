"""One log as the viewer sees it: redacted lines, addressed by where they start.

Everything here reads and redacts, so it belongs in the background.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.logview.blocks import Block, backward, forward, line_start
from bootmedic.core.logview.index import LineIndex
from bootmedic.core.logview.levels import Level, level_of, pattern_for
from bootmedic.core.logview.masking import Masker
from bootmedic.core.logview.query import Query, compile_search
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.sources.logs.data import LogData

MOST_COUNTED = 5000  # each match is redacted before it counts
MOST_COPIED = 10_000
_SEARCHED_AT_ONCE = 16 << 20


@dataclass(frozen=True, slots=True)
class ShownLine:
    """A redacted line, with its position and its level."""

    offset: int
    end: int
    text: str
    level: Level
    number: int | None = None  # unknown until the index has come this far


class Point(NamedTuple):
    offset: int  # of the line
    column: int


class Stretch(NamedTuple):
    """Every line that passes the filter from `start` to `end`."""

    lines: list[ShownLine]
    start: int
    end: int


@dataclass(frozen=True)
class LogReader:
    """Reads and searches a log's redacted lines of at least one level."""

    data: LogData
    index: LineIndex
    redactor: Redactor | None  # none for a log that has been redacted
    least: Level = Level.DEBUG

    def start_of(self, offset: int, cancel: CancelToken) -> int:
        return line_start(self.data, min(offset, self.data.size()), cancel)

    def after(self, start: int, most: int, cancel: CancelToken) -> Stretch:
        """Read up to `most` lines from `start`, returning early if the filter passes few."""
        lines: list[ShownLine] = []
        end = start
        for block in forward(self.data, start, self.data.size(), cancel):
            for line in self._shown(block, cancel):
                lines.append(line)
                if len(lines) == most:
                    return Stretch(self.numbered(lines), start, line.end)
            if (end := block.end) - start > _SEARCHED_AT_ONCE:
                break
        return Stretch(self.numbered(lines), start, end)

    def before(self, end: int, most: int, cancel: CancelToken) -> Stretch:
        lines: list[ShownLine] = []
        start = end
        for block in backward(self.data, end, cancel):
            for line in self._shown(block, cancel, backwards=True):
                lines.append(line)
                if len(lines) == most:
                    return Stretch(self.numbered(reversed(lines)), line.offset, end)
            if end - (start := block.offset) > _SEARCHED_AT_ONCE:
                break
        return Stretch(self.numbered(reversed(lines)), start, end)

    def numbered(self, lines: Iterable[ShownLine]) -> list[ShownLine]:
        done: list[ShownLine] = []
        for line in lines:
            last = done[-1] if done else None
            if last and last.number and last.end == line.offset:
                done.append(replace(line, number=last.number + 1))
            else:
                done.append(replace(line, number=line.number or self.index.number_at(line.offset)))
        return done

    def find(
        self, query: Query, origin: int, cancel: CancelToken, *, backwards: bool = False
    ) -> ShownLine | None:
        """Find the nearest match after or before a line's start, wrapping round at the end."""
        size = self.data.size()
        if backwards:
            ways = backward(self.data, origin, cancel), backward(self.data, size, cancel)
        else:
            ways = forward(self.data, origin, size, cancel), forward(self.data, 0, origin, cancel)
        for blocks in ways:
            for block in blocks:
                for line in self._shown(block, cancel, query, backwards=backwards):
                    return line
                if backwards and blocks is ways[1] and block.offset <= origin:
                    break
        return None

    def count(
        self,
        query: Query,
        start: int,
        cancel: CancelToken,
        progress: Callable[[list[int], int], object],
    ) -> Stretch:
        """Find the first matching lines. `progress` gets their offsets, and the position."""
        lines: list[ShownLine] = []
        end = told = start
        for block in forward(self.data, start, self.data.size(), cancel):
            for line in self._shown(block, cancel, query):
                lines.append(replace(line, text=""))
                if len(lines) > MOST_COUNTED:
                    return Stretch(lines, start, line.end)
            if (end := block.end) - told > _SEARCHED_AT_ONCE:
                progress([line.offset for line in lines], told := end)
        return Stretch(lines, start, end)

    def text_between(self, first: Point, last: Point, cancel: CancelToken) -> tuple[str, bool]:
        """Return a selection's text, and whether that is all of it."""
        texts: list[str] = []
        for block in forward(self.data, first.offset, self.data.size(), cancel):
            if block.offset > last.offset:
                break
            for line in self._shown(block, cancel):
                if line.offset > last.offset:
                    break
                if len(texts) == MOST_COPIED:
                    return "\n".join(texts), False
                start = first.column if line.offset == first.offset else 0
                texts.append(line.text[start : last.column if line.offset == last.offset else None])
        return "\n".join(texts), True

    def _shown(
        self,
        block: Block,
        cancel: CancelToken,
        query: Query | None = None,
        *,
        backwards: bool = False,
    ) -> Iterator[ShownLine]:
        """Yield the block's lines that pass the filter, and match the query once redacted."""
        lines = block.lines(query.pattern if query else _LEVEL_PATTERNS.get(self.least))
        masker = Masker(self.data, block, self.redactor)
        for line in reversed(list(lines)) if backwards else lines:
            cancel.check()
            if (level := level_of(line.head)) >= self.least:
                text = masker.text(line)
                if not query or query.matches(text):
                    yield ShownLine(line.offset, line.end, text, level)


_LEVEL_PATTERNS = {
    level: compile_search(pattern_for(level)) for level in (Level.WARNING, Level.ERROR)
}
