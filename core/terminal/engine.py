"""Keeps a terminal's grid of characters with pyavt. No other module imports that library."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, groupby

from avt import Color, Line, Pen, Vt  # type: ignore[attr-defined]
from avt.util import TextUnwrapper  # type: ignore[attr-defined]

from bootmedic.core.terminal.combining import CombiningMarks, split_at_marks
from bootmedic.core.terminal.history import History
from bootmedic.core.terminal.rows import Colour, Point, Row, Run, Style

# pyavt can only hand over all of its scrollback at once, and reflows all of it at once. So it
# keeps just enough to refill a screen that grows, and `History` takes the rows that it drops.
_NEAR_ROWS = 150


class Engine:
    """The screen and its scrollback, as numbered rows."""

    def __init__(self, columns: int, rows: int, scrollback: int) -> None:
        self._vt = Vt(columns, rows, _NEAR_ROWS)
        self._history = History(scrollback, self._row)
        self._marks = CombiningMarks()
        self._hidden: list[Line] | None = None  # near rows, behind the alternate screen
        self._lines: list[Line] | None = None

    @property
    def first(self) -> int:
        """Return the number of the oldest row of scrollback."""
        return self._history.first

    @property
    def top(self) -> int:
        """Return the number of the screen's first row."""
        return self._history.end + len(self._recent()) - self._vt.size[1]

    @property
    def cursor(self) -> Point:
        """Return the cursor's position, counted from the screen's top left corner."""
        cursor = self._vt.cursor
        return Point(cursor.row, min(cursor.col, self._vt.size[0] - 1))

    def rows(self, start: int, stop: int) -> Iterator[Row]:
        """Return the rows as they are now. The iterator may be read later, on any thread."""
        end = self._history.end
        recent = self._recent()[max(start - end, 0) : max(stop - end, 0)]
        return chain(self._history.rows(start, stop), map(self._row, recent))

    def write(self, text: str) -> None:
        """Process text and whole control sequences, except those that have a method below."""
        for plain, mark in split_at_marks(text):
            self._feed(plain)
            if mark:
                self._combine(mark)

    def switch_screen(self, mode: int, alternate: bool) -> None:
        """Enter or leave the alternate screen, by private mode 47, 1047 or 1049."""
        self._hidden = self._near() if alternate else None
        self._feed(f"\x1b[?{mode}{'h' if alternate else 'l'}")

    def reset(self) -> None:
        """Return to a blank screen in the initial state, keeping the scrollback."""
        self._history.extend(self._near())
        self._hidden = None
        self._feed("\x1bc")

    def clear_scrollback(self) -> None:
        self._history.extend(self._near())  # so that the screen's rows keep their numbers
        self._history.clear()
        if self._hidden:
            self._hidden = []
        # pyavt ignores the sequence for this, but its dump is everything except the scrollback.
        state, self._vt = self._vt.dump(), Vt(*self._vt.size, _NEAR_ROWS)
        self._feed(state)

    def resize(self, columns: int, rows: int) -> None:
        rewrap = columns != self._vt.size[0]
        self._history.extend(self._vt.resize(columns, rows)[1])
        self._lines = None
        if rewrap:
            self._history.set_width(columns)

    def catch_up(self) -> bool:
        """Do a little of the work that a resize put off. Return False if none was left."""
        return self._history.catch_up()

    def _feed(self, text: str) -> None:
        self._lines = None
        if evicted := self._vt.feed_str(text)[1]:
            self._history.extend(evicted)

    def _recent(self) -> list[Line]:
        if self._lines is None:
            hidden = self._hidden
            self._lines = self._vt.lines() if hidden is None else hidden + self._vt.view()
        return self._lines

    def _near(self) -> list[Line]:
        return self._recent()[: -self._vt.size[1]]

    def _combine(self, mark: str) -> None:
        cursor = self._vt.cursor
        line, column = self._vt[cursor.row], cursor.col - 1
        if column > 0 and not line[column].width:
            column -= 1
        if column >= 0 and (cell := line[column]).width:
            stand_in = self._marks.with_mark(cell.char, mark, cell.width)
            self._feed(f"\x1b[{column + 1}G{stand_in}")

    def _row(self, line: Line) -> Row:
        cells: Sequence[str] = line.text
        if not str(cells).isascii():
            meaning = self._marks.meaning
            cells = tuple(meaning(cell.char) if cell.width else "" for cell in line.cells)
        # An unwrapper holds a row back exactly when its line goes on.
        return Row(cells, TextUnwrapper().push(line) is None, partial(_runs, line))


def _runs(line: Line) -> list[Run]:
    runs, start = [], 0
    for pen, same in groupby([cell.pen for cell in line.cells]):
        end = start + len(list(same))
        runs.append(Run(start, end, _style(pen)))
        start = end
    return runs


def _style(pen: Pen) -> Style:
    return Style(
        _colour(pen.foreground),
        _colour(pen.background),
        pen.bold,
        pen.faint,
        pen.italic,
        pen.underline,
        pen.strikethrough,
        pen.inverse,
    )


def _colour(colour: Color | None) -> Colour:
    if isinstance(colour, Color.RGB):
        return colour[0], colour[1], colour[2]
    return colour[0] if isinstance(colour, Color.Indexed) else None
