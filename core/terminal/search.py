"""Finding text in rows, across the places where lines wrap."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from bootmedic.core.terminal.rows import Point, Region, Row, is_wide, lines


class Found(NamedTuple):
    """One match, and its position among all the matches."""

    region: Region
    ordinal: int
    total: int


def matches(rows: Iterable[Row], first: int, wanted: str) -> Iterator[Region]:
    """Yield each match; `first` numbers the first row. Case counts if `wanted` has a capital."""
    if not wanted:
        return
    pattern = re.compile(re.escape(wanted), re.IGNORECASE if wanted == wanted.lower() else 0)
    for line in lines(rows):
        texts = [row.text for row in line]
        starts = list(accumulate(map(len, texts), initial=0))
        for found in pattern.finditer("".join(texts).rstrip(" ")):
            ends = []
            for offset, after in ((found.start(), False), (found.end() - 1, True)):
                index = bisect_right(starts, offset) - 1
                ends.append(Point(first + index, _edge(line[index], offset - starts[index], after)))
            yield Region(*ends)
        first += len(line)


def nearest(regions: Iterable[Region], origin: Point, *, backwards: bool) -> Found | None:
    """Return the match before or after `origin`, going round at either end."""
    first = last = chosen = None
    total = 0
    for total, region in enumerate(regions, 1):
        last = region, total
        first = first or last
        if region.start < origin if backwards else (region.start > origin and not chosen):
            chosen = last
    chosen = chosen or (last if backwards else first)
    return Found(*chosen, total) if chosen else None


def _edge(row: Row, offset: int, after: bool) -> int:
    """Return the edge before or after the cell that holds this offset into the row's text."""
    column = offset
    if not isinstance(row.cells, str):
        column = bisect_right(list(accumulate(map(len, row.cells))), offset)
    return column + 1 + is_wide(row.cells, column) if after else column
