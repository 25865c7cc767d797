"""Scrollback: a bounded run of rows, wrapped again a little at a time after a resize."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Generic, TypeVar

from bootmedic.core.terminal.rows import Row, Run, clipped, lines

Raw = TypeVar("Raw")

_ROWS_AT_ONCE = 10
_LONGEST_LINE = 50  # rows; a longer one is wrapped in parts, and still copies whole


class History(Generic[Raw]):
    """Stores an engine's rows unconverted, because most of a flood is never displayed."""

    def __init__(self, limit: int, read: Callable[[Raw], Row]) -> None:
        self.end = 0
        self._limit, self._read = limit, read
        self._columns = 0
        self._stale: deque[Raw | Row] = deque()  # older, and still wrapped for another width
        self._fresh: deque[Raw | Row] = deque(maxlen=limit)

    @property
    def first(self) -> int:
        return self.end - len(self._stale) - len(self._fresh)

    def extend(self, rows: Sequence[Raw]) -> None:
        self.end += len(rows)
        self._fresh.extend(rows)
        self._trim()

    def clear(self) -> None:
        self._stale.clear()
        self._fresh.clear()

    def rows(self, start: int, stop: int) -> Iterator[Row]:
        first = self.first
        if start >= self.end or stop <= first:
            return iter(())
        held = islice(chain(self._stale, self._fresh), max(start - first, 0), stop - first)
        return map(self._row, list(held))

    def set_width(self, columns: int) -> None:
        self._columns = columns
        self._stale.extend(self._fresh)
        self._fresh.clear()

    def catch_up(self) -> bool:
        """Rewrap the newest stale rows. Return False if there were none."""
        batch: list[Row] = []
        while self._stale and len(batch) < _LONGEST_LINE:
            row = self._row(self._stale[-1])
            if len(batch) >= _ROWS_AT_ONCE and not row.wrapped:
                break
            batch.append(row)
            self._stale.pop()
        rows = [row for line in lines(reversed(batch)) for row in _wrap(line, self._columns)]
        self._fresh.extendleft(islice(reversed(rows), self._limit - len(self._fresh)))
        self._trim()
        return bool(batch)

    def _trim(self) -> None:
        for _ in range(len(self._stale) + len(self._fresh) - self._limit):
            self._stale.popleft()

    def _row(self, held: Raw | Row) -> Row:
        return held if isinstance(held, Row) else self._read(held)


def _wrap(line: list[Row], columns: int) -> Iterator[Row]:
    goes_on = line[-1].wrapped
    if len(line) == 1 and not goes_on and not "".join(line[0].cells[columns - 1 :]).strip(" "):
        yield line[0]
        return
    cells: list[str] = []
    runs: list[Run] = []
    for row in line:
        runs += clipped(row.runs(), 0, len(row.cells), len(cells))
        cells += row.cells
    while not goes_on and len(cells) > 1 and cells[-1] == " ":
        cells.pop()
    starts = [run.start for run in runs]
    start = 0
    while start < len(cells):
        end = min(start + columns, len(cells))
        split_wide = end < len(cells) and not cells[end]
        end -= split_wide
        near = runs[bisect_right(starts, start) - 1 : bisect_right(starts, end)]
        yield Row(
            _packed(cells[start:end] + [" "] * split_wide),
            goes_on or end < len(cells),
            partial(tuple, clipped(near, start, end, -start)),
        )
        start = end


def _packed(cells: list[str]) -> Sequence[str]:
    text = "".join(cells)
    return text if text.isascii() else tuple(cells)
