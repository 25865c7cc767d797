"""Selecting by character, word or line, and the text that comes of it."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto

from bootmedic.core.terminal.emulator import Emulator
from bootmedic.core.terminal.rows import Point, Region, Row, joined, lines

_IN_WORDS = "-_./:@~%+?&#"  # so that a path, address or image name is one word
_REACH = 200  # rows; how far a word or line is followed each way


class Unit(Enum):
    CHARACTER = auto()
    WORD = auto()
    LINE = auto()


def select(emulator: Emulator, anchor: Point, head: Point, unit: Unit) -> Region | None:
    """Return the selected region. The points are cells or, for characters, edges between cells."""
    start, end = sorted((anchor, head))
    if unit is Unit.CHARACTER:
        region = Region(_whole(emulator, start, -1), _whole(emulator, end, 1))
        return region if region.start < region.end else None
    last = _furthest(emulator, end, unit, 1)
    return Region(_furthest(emulator, start, unit, -1), Point(last.row, last.column + 1))


def everything(emulator: Emulator) -> Region:
    last = emulator.engine.top + emulator.screen_text().count("\n")
    return Region(Point(emulator.engine.first, 0), Point(last, emulator.columns))


def text_of(emulator: Emulator, region: Region) -> str:
    number = max(region.start.row, emulator.engine.first)
    texts = []
    for line in lines(emulator.engine.rows(number, region.end.row + 1)):
        text = ""
        for row in line:
            start = region.start.column if number == region.start.row else 0
            text += joined(
                row.cells[start : region.end.column if number == region.end.row else None]
            )
            number += 1
        texts.append(text.rstrip(" "))
    return "\n".join(texts)


def _cell(row: Row | None, column: int) -> str:
    return row.cells[column] if row and column < len(row.cells) else " "


def _whole(emulator: Emulator, edge: Point, outwards: int) -> Point:
    """Move an edge out of the middle of a wide character."""
    inside = not _cell(emulator.row(edge.row), edge.column)
    return Point(edge.row, edge.column + outwards * inside)


def _furthest(emulator: Emulator, origin: Point, unit: Unit, step: int) -> Point:
    origin = _whole(emulator, origin, -1)
    belongs = _same_word(_cell(emulator.row(origin.row), origin.column))
    reached = origin
    for point, cell in _walk(emulator, origin, step):
        if not cell and step < 0:
            continue  # its first half comes next, and decides
        if unit is Unit.WORD and cell and not belongs(cell):
            break
        reached = point
    return reached


def _same_word(first: str) -> Callable[[str], bool]:
    def in_word(cell: str) -> bool:
        return cell[0].isalnum() or cell in _IN_WORDS

    return in_word if in_word(first) else first.__eq__


def _walk(emulator: Emulator, origin: Point, step: int) -> Iterator[tuple[Point, str]]:
    """Yield the cells of a line, outwards from one of them."""
    start = max(origin.row - _REACH, emulator.engine.first)
    for line in lines(emulator.engine.rows(start, origin.row + _REACH)):
        if start <= origin.row < start + len(line):
            numbered = list(enumerate(line, start))
            here = origin.row - start
            for number, row in numbered[here::step]:
                columns: Iterable[int] = range(min(len(row.cells), emulator.columns))[::step]
                for column in columns:
                    if number != origin.row or (column - origin.column) * step > 0:
                        yield Point(number, column), row.cells[column]
        start += len(line)
