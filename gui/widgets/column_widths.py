"""Fits a table's columns to its width."""

from collections.abc import Mapping, Sequence
from math import ceil

from PySide6.QtCore import QByteArray, QObject, Signal
from PySide6.QtWidgets import QHeaderView

_PADDING = 24
_WIDEST_NAME = 28  # characters, in the first column
# In characters. For the first, other columns give way; below the second, the table scrolls.
_FLEXIBLE_WANTS, _FLEXIBLE_KEEPS = 26, 14


class ColumnWidths(QObject):
    """Gives unneeded room to the flexible columns, and leaves dragged columns alone."""

    dragged = Signal()

    def __init__(self, header: QHeaderView, characters: list[int]) -> None:
        """A column of 0 characters is flexible."""
        super().__init__(header)
        self.header = header
        self._usual = {at: self._pixels(count) for at, count in enumerate(characters) if count}
        self._flexible = [at for at, count in enumerate(characters) if not count]
        self._set: dict[int, int] = {}
        self._texts = dict.fromkeys(range(len(characters)), 0)
        self._arranging = False
        self._arrange(self._usual)
        header.sectionResized.connect(self._resized)

    def fit(self, room: int, texts: Sequence[int]) -> None:
        """Fit to the texts' widths in pixels.

        The widest so far counts, so columns do not jitter.
        """
        for at, pixels in enumerate(texts):
            self._texts[at] = max(self._texts[at], pixels + _PADDING)
        ours = self._undragged()
        if 0 in ours:
            ours[0] = max(ours[0], self._needs(0, _WIDEST_NAME))
        widths = {at: self.header.sectionSize(at) for at in self._usual} | ours
        slack = {at: max(widths[at] - self._needs(at), 0) for at in ours}
        wanted = sum(self._needs(at, _FLEXIBLE_WANTS) for at in self._flexible)
        short = min(sum(widths.values()) + wanted - room, spare := sum(slack.values()))
        if short > 0:
            widths |= {at: widths[at] - ceil(short * slack[at] / spare) for at in ours}
        chosen = {at: widths[at] for at in ours}
        kept = {at: self._needs(at, _FLEXIBLE_KEEPS) for at in self._flexible}
        scrolls = sum(widths.values()) + sum(kept.values()) > room
        self._arrange(chosen | kept if scrolls else chosen)

    def state(self) -> QByteArray:
        """Return the header's state as in a wide table, so only the user's own widths are kept."""
        dragged = self._usual.keys() - self._undragged().keys()
        now = {at: width for at, width in self._set.items() if at not in dragged}
        self._arrange(self._undragged())
        state = self.header.saveState()
        self._arrange(now)
        return state

    def _undragged(self) -> dict[int, int]:
        size = self.header.sectionSize
        return {at: usual for at, usual in self._usual.items() if size(at) == self._set.get(at)}

    def _needs(self, at: int, most: int | None = None) -> int:
        text = min(self._texts[at], self._pixels(most)) if most else self._texts[at]
        return max(text, self.header.minimumSectionSize())

    def _pixels(self, characters: int) -> int:
        return characters * self.header.fontMetrics().horizontalAdvance("0") + _PADDING

    def _arrange(self, widths: Mapping[int, int]) -> None:
        """Set the widths. A flexible column that is not named stretches."""
        if widths == self._set and self._set:
            return
        self._arranging, mode = True, QHeaderView.ResizeMode
        for at in self._flexible:
            self.header.setSectionResizeMode(at, mode.Fixed if at in widths else mode.Stretch)
        for at, width in widths.items():
            self.header.resizeSection(at, width)
        self._set = {at: self.header.sectionSize(at) for at in widths}
        self._arranging = False

    def _resized(self, at: int) -> None:
        if not self._arranging and at in self._usual:
            self.dragged.emit()
