"""Draws the rows of an excerpt."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from bootmedic.core.logview.levels import Level
from bootmedic.core.logview.marks import Mark
from bootmedic.core.logview.query import Query
from bootmedic.core.logview.reader import Point, ShownLine
from bootmedic.core.model.status import SEVERITIES
from bootmedic.gui import theme
from bootmedic.gui.logs.excerpt import Excerpt
from bootmedic.gui.widgets import icons

INKS = {Level.DEBUG: "muted", Level.INFO: "text", Level.WARNING: "warn", Level.ERROR: "bad"}
_WASHES = {"bad": "bad_wash", "warn": "warn_wash", "accent": "inset"}
_ICON = 14
_GAP = 6


@dataclass
class Emphasis:
    """What is marked, matched and selected in the viewer."""

    marks: Mapping[int | None, Mark] = field(default_factory=dict)  # by line number
    query: Query | None = None
    spans: Mapping[str, list[tuple[int, int]]] = field(default_factory=dict)  # by a line's text
    anchor: Point | None = None
    caret: Point | None = None

    @property
    def selection(self) -> tuple[Point, Point] | None:
        if self.anchor is None or self.caret is None or self.anchor == self.caret:
            return None
        return min(self.anchor, self.caret), max(self.anchor, self.caret)

    def mark_on(self, line: ShownLine) -> Mark | None:
        return self.marks.get(line.number) if line.number else None


class Grid:
    """Paints rows in a fixed-width font, and knows where each character is."""

    def __init__(self) -> None:
        self.font = theme.font(0.92, mono=True)
        self._metrics = QFontMetricsF(self.font)
        self.cell = self._metrics.horizontalAdvance("0" * 100) / 100
        self.row_height = round(self._metrics.height() * 1.2)
        self.digits = 3
        self.left = 0  # the first column shown

    @property
    def gutter(self) -> float:
        return _ICON + 4 * _GAP + self.digits * self.cell

    def columns(self, width: int) -> int:
        return max(int((width - self.gutter - _GAP) / self.cell), 10)

    def column_at(self, text: str, first: int, x: float) -> int:
        """Return the column under `x`, in a row that begins at the column `first`."""
        column = first + self.left
        while column < len(text) and self._x(text, first, column + 1) - self.cell / 2 < x:
            column += 1
        return min(column, len(text))

    def paint(self, painter: QPainter, width: int, excerpt: Excerpt, emphasis: Emphasis) -> None:
        painter.setFont(self.font)
        room = excerpt.wrap_at or self.columns(width) + 2
        for row, (line, first) in enumerate(excerpt.on_screen()):
            band = QRectF(0, row * self.row_height, width, self.row_height)
            self._paint_gutter(painter, band, line, emphasis, numbered=not first)
            start, stop = first + self.left, first + self.left + room
            for begin, end, colour in self._highlights(line, emphasis):
                if max(begin, start) < min(end, stop):
                    left = self._x(line.text, first, max(begin, start))
                    right = self._x(line.text, first, min(end, stop))
                    painter.fillRect(QRectF(left, band.top(), right - left, band.height()), colour)
            painter.setPen(theme.colour(INKS[line.level]))
            self._write(painter, self.gutter, band, line.text[start:stop])

    def _highlights(self, line: ShownLine, emphasis: Emphasis) -> list[tuple[int, int, QColor]]:
        spans = emphasis.spans.get(line.text, ())
        found = theme.colour("warn_line")
        highlights = [(start, end, found) for start, end in spans]
        if (chosen := emphasis.selection) and chosen[0].offset <= line.offset <= chosen[1].offset:
            start = chosen[0].column if chosen[0].offset == line.offset else 0
            end = chosen[1].column if chosen[1].offset == line.offset else len(line.text) + 1
            colour = theme.colour("accent")
            colour.setAlpha(56)
            highlights.append((start, min(end, len(line.text) + 1), colour))
        return highlights

    def _paint_gutter(
        self,
        painter: QPainter,
        band: QRectF,
        line: ShownLine,
        emphasis: Emphasis,
        *,
        numbered: bool,
    ) -> None:
        mark = emphasis.mark_on(line)
        status = SEVERITIES[mark.severity] if mark else None
        current = emphasis.caret is not None and emphasis.caret.offset == line.offset
        if status or current:
            painter.fillRect(band, theme.colour(_WASHES[status.colour] if status else "inset"))
        if current:
            painter.fillRect(QRectF(0, band.top(), 3, band.height()), theme.colour("accent"))
        if not numbered:
            return
        if status:
            place = QRectF(_GAP, band.center().y() - _ICON / 2, _ICON, _ICON)
            icons.paint(painter, place, status.icon, status.colour)
        painter.setPen(theme.colour("accent" if current else "muted"))
        self._write(painter, _ICON + 2 * _GAP, band, str(line.number or "·").rjust(self.digits))

    def _write(self, painter: QPainter, x: float, band: QRectF, text: str) -> None:
        baseline = band.center().y() - self._metrics.height() / 2 + self._metrics.ascent()
        painter.drawText(QPointF(x, round(baseline)), text.replace("\t", " "))

    def _x(self, text: str, first: int, column: int) -> float:
        start = first + self.left
        if (before := text[start:column]).isascii():
            return self.gutter + (column - start) * self.cell
        return self.gutter + self._metrics.horizontalAdvance(before.replace("\t", " "))
