"""Defines the rows, styles and positions of a screen.

Rows are numbered so that a row keeps its number as it scrolls away, which is what lets a selection,
a match or the scroll position stay put while output arrives.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

Rgb = tuple[int, int, int]
Colour = int | Rgb | None  # one of the 256, an exact colour, or the default


class Style(NamedTuple):
    ink: Colour = None
    paper: Colour = None
    bold: bool = False
    faint: bool = False
    italic: bool = False
    underline: bool = False
    strike: bool = False
    inverse: bool = False


class Run(NamedTuple):
    """A range of columns that share one style."""

    start: int
    end: int
    style: Style


class Row(NamedTuple):
    cells: Sequence[str]
    """A character with its marks for each column; "" is the second half of a wide one."""
    wrapped: bool
    """The line goes on in the next row."""
    runs: Callable[[], Sequence[Run]]
    """Worked out on demand, since searching and copying never need the styles."""

    @property
    def text(self) -> str:
        return joined(self.cells)


class Point(NamedTuple):
    row: int
    column: int


class Region(NamedTuple):
    """The cells from `start` up to, and not including, `end`, in reading order."""

    start: Point
    end: Point

    def columns_in(self, row: int, width: int) -> range:
        if not self.start.row <= row <= self.end.row:
            return range(0)
        return range(
            self.start.column if row == self.start.row else 0,
            min(self.end.column, width) if row == self.end.row else width,
        )


def joined(cells: Sequence[str]) -> str:
    return cells if isinstance(cells, str) else "".join(cells)


def lines(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Group the rows into the lines that were wrapped to make them."""
    line: list[Row] = []
    for row in rows:
        # A wide character that did not fit left a blank behind, which is not part of the text.
        if line and is_wide(row.cells, 0) and line[-1].cells[-1] == " ":
            line[-1] = line[-1]._replace(cells=line[-1].cells[:-1])
        line.append(row)
        if not row.wrapped:
            yield line
            line = []
    if line:
        yield line


def is_wide(cells: Sequence[str], column: int) -> bool:
    return column + 1 < len(cells) and not cells[column + 1]


def clipped(runs: Iterable[Run], start: int, end: int, shift: int = 0) -> list[Run]:
    return [
        Run(max(run.start, start) + shift, min(run.end, end) + shift, run.style)
        for run in runs
        if max(run.start, start) < min(run.end, end)
    ]
