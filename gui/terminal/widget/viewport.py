"""Tracks the visible part of a terminal."""

from collections.abc import Sequence
from typing import NamedTuple

from bootmedic.core.terminal.emulator import Emulator
from bootmedic.core.terminal.modes import CursorShape
from bootmedic.core.terminal.rows import Point, Region, Run, Style, clipped, is_wide
from bootmedic.core.terminal.search import matches
from bootmedic.gui.terminal.widget.palette import Palette

_MARGIN = 2  # rows out of sight in which a match that wraps may begin or end


class Shown(NamedTuple):
    """All that decides how a row looks."""

    cells: Sequence[str]
    runs: tuple[Run, ...]


class Viewport:
    """Knows which rows are visible, and what is selected or matched on them."""

    def __init__(self, emulator: Emulator) -> None:
        self.emulator = emulator
        self.selection: Region | None = None
        self.wanted = ""
        self.match: Region | None = None
        self._held: int | None = None  # the top row, unless the view follows the output
        self._epoch = emulator.epoch

    @property
    def top(self) -> int:
        engine = self.emulator.engine
        return engine.top if self._held is None else min(max(self._held, engine.first), engine.top)

    @property
    def cursor(self) -> Point:
        """The cursor's place, counted from the top visible row. It may lie below the last."""
        engine = self.emulator.engine
        return Point(engine.top - self.top + engine.cursor.row, engine.cursor.column)

    def scroll_to(self, top: int) -> None:
        engine = self.emulator.engine
        self._held = max(top, engine.first) if max(top, engine.first) < engine.top else None

    def follow(self) -> None:
        self._held = None

    def reveal(self, row: int) -> None:
        if not self.top <= row < self.top + self.emulator.rows:
            self.scroll_to(row - self.emulator.rows // 2)

    def forget_stale(self) -> None:
        """Drop the marks whose rows have become other rows, after output or a resize."""
        if self._epoch != self.emulator.epoch:
            self._epoch = self.emulator.epoch
            self.selection = self.match = None
        if self._held is not None and self.emulator.engine.first >= self.emulator.engine.top:
            self.follow()

    def rows(self, palette: Palette, *, block_cursor: bool) -> list[Shown]:
        emulator, top = self.emulator, self.top
        columns = emulator.columns
        first = max(top - _MARGIN, emulator.engine.first)
        near = list(emulator.engine.rows(first, top + emulator.rows + _MARGIN))
        marks: dict[int, list[Run]] = {}

        def mark(region: Region | None, style: Style) -> None:
            if region:
                stop = min(region.end.row + 1, top + emulator.rows)
                for number in range(max(region.start.row, top), stop):
                    if span := region.columns_in(number, columns):
                        marks.setdefault(number, []).append(Run(span.start, span.stop, style))

        for region in matches(near, first, self.wanted):
            mark(region, palette.match)
        mark(self.match, palette.current_match)
        mark(self.selection, palette.selection)
        modes = emulator.modes
        block_cursor &= modes.cursor_visible and modes.cursor_shape is CursorShape.BLOCK
        cursor, shown = self.cursor, []
        for index, row in enumerate(near[top - first :][: emulator.rows]):
            runs = list(row.runs())
            for run in marks.get(top + index, ()):
                runs = _overlaid(runs, run)
            if block_cursor and index == cursor.row:
                runs = _with_cursor(runs, row.cells, cursor.column)
            shown.append(Shown(row.cells, tuple(runs)))
        return shown


def _overlaid(runs: list[Run], over: Run) -> list[Run]:
    before = [run for run in runs if run.end <= over.start]
    touched = [run for run in runs if run.end > over.start and run.start < over.end]
    after = runs[len(before) + len(touched) :]
    if touched:
        before += clipped(touched[:1], 0, over.start)
        after = clipped(touched[-1:], over.end, touched[-1].end) + after
    return [*before, over, *after]


def _with_cursor(runs: list[Run], cells: Sequence[str], column: int) -> list[Run]:
    column -= column > 0 and not cells[column]
    under = next(run.style for run in runs if run.start <= column < run.end)
    style = under._replace(inverse=not under.inverse, faint=False)
    return _overlaid(runs, Run(column, column + 1 + is_wide(cells, column), style))
