"""The one interface between bootmedic and whatever library keeps the grid of characters."""

from collections.abc import Iterator
from typing import Protocol

from bootmedic.core.terminal.rows import Point, Row


class Engine(Protocol):
    """A grid of characters with scrollback, which follows control sequences."""

    @property
    def first(self) -> int:
        """Return the number of the oldest row of scrollback."""

    @property
    def top(self) -> int:
        """Return the number of the screen's first row."""

    @property
    def cursor(self) -> Point:
        """Return the cursor's position, counted from the screen's top left corner."""

    def rows(self, start: int, stop: int) -> Iterator[Row]:
        """Return the rows as they are now. The iterator may be read later, on any thread."""

    def write(self, text: str) -> None:
        """Process text and whole control sequences, except those that have a method below."""

    def switch_screen(self, mode: int, alternate: bool) -> None:
        """Enter or leave the alternate screen, by private mode 47, 1047 or 1049."""

    def reset(self) -> None:
        """Return to a blank screen in the initial state, keeping the scrollback."""

    def clear_scrollback(self) -> None: ...

    def resize(self, columns: int, rows: int) -> None: ...

    def catch_up(self) -> bool:
        """Do a little of the work that a resize put off. Return False if none was left."""


def new_engine(columns: int, rows: int, scrollback: int) -> Engine:
    from bootmedic.core.terminal.avt_engine import AvtEngine  # not before a terminal opens

    return AvtEngine(columns, rows, scrollback)
