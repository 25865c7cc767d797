"""Turns one row of cells into a picture."""

import math
import re
from collections.abc import Sequence
from itertools import product

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPixmap

from bootmedic.core.terminal.rows import Rgb, Run, Style, is_wide
from bootmedic.gui.terminal.widget import boxes
from bootmedic.gui.terminal.widget.palette import Palette

_MOST_GLYPHS = 4096
_STRETCHES = re.compile(r"[!-~](?:[ -~]*[!-~])?|[^ -~]")


class Typesetter:
    """Draws rows in one font, palette and density. A cell is a whole number of device pixels."""

    def __init__(self, font: QFont, palette: Palette, density: float) -> None:
        self.palette, self.density = palette, density
        metrics = QFontMetricsF(font)
        self._pixels = QSize(
            max(round(metrics.horizontalAdvance("0") * density), 1),
            math.ceil(metrics.height() * 1.05 * density),
        )
        self.width, self.height = self._pixels.width() / density, self._pixels.height() / density
        self.stroke = max(round(self._pixels.height() / 18), 1) / density
        slack = (self.height - metrics.height()) / 2
        self._baseline = round((metrics.ascent() + slack) * density) / density
        self._strike = round((self._baseline - metrics.strikeOutPos()) * density) / density
        self._fonts: dict[tuple[bool, bool], QFont] = {}
        self._grid_fonts: dict[tuple[bool, bool], QFont] = {}
        for bold, italic in product((False, True), repeat=2):
            face = self._fonts[bold, italic] = QFont(font)
            face.setBold(bold)
            face.setItalic(italic)
            self._grid_fonts[bold, italic] = _on_grid(face, self.width)
        self._glyphs: dict[tuple[str, int, Rgb, bool, bool], QPixmap] = {}

    def picture(self, cells: Sequence[str], runs: Sequence[Run], columns: int) -> QPixmap:
        picture = self._blank(columns, QColor(*self.palette.paper))
        with QPainter(picture) as painter:
            colours = [self.palette.colours(run.style) for run in runs]
            # Backgrounds go first, or they would clip the overhang of an italic letter.
            for (start, end, _), (*_, paper) in zip(runs, colours, strict=True):
                if paper != self.palette.paper:
                    painter.fillRect(self._band(start, end, 0, self.height), QColor(*paper))
            # One character a column, with what is not ASCII standing out.
            outline = cells if isinstance(cells, str) else "".join(map(_outline, cells))
            for run, (ink, line_ink, _) in zip(runs, colours, strict=True):
                self._write(painter, cells, outline, run, ink, line_ink)
        return picture

    def _write(
        self, painter: QPainter, cells: Sequence[str], outline: str, run: Run, ink: Rgb, lines: Rgb
    ) -> None:
        start, end, style = run
        colour = QColor(*ink)
        for stretch in _STRETCHES.finditer(outline, start, end):
            column = stretch.start()
            if stretch[0].isascii():
                painter.setPen(colour)
                painter.setFont(self._grid_fonts[style.bold, style.italic])
                painter.drawText(QPointF(column * self.width, self._baseline), stretch[0])
            else:
                cell = cells[column]
                span = 1 + is_wide(cells, column)
                glyph = self._glyph(cell, span, lines if boxes.is_drawn(cell) else ink, style)
                painter.drawPixmap(QPointF(column * self.width, 0), glyph)
        if style.underline:
            painter.fillRect(self._band(start, end, self._baseline + self.stroke), colour)
        if style.strike:
            painter.fillRect(self._band(start, end, self._strike), colour)

    def _glyph(self, cell: str, span: int, ink: Rgb, style: Style) -> QPixmap:
        """Return a glyph fitted to its cells, since a fallback font may supply it at any width."""
        key = cell, span, ink, style.bold, style.italic
        if key not in self._glyphs:
            if len(self._glyphs) >= _MOST_GLYPHS:
                del self._glyphs[next(iter(self._glyphs))]  # freeing them all would stall
            glyph = self._glyphs[key] = self._blank(span, QColor(Qt.GlobalColor.transparent))
            with QPainter(glyph) as painter:
                if boxes.is_drawn(cell):
                    painter.scale(1 / self.density, 1 / self.density)
                    boxes.draw(painter, cell, self._pixels, QColor(*ink))
                else:
                    font = self._fonts[style.bold, style.italic]
                    room, needed = span * self.width, QFontMetricsF(font).horizontalAdvance(cell)
                    if needed > room + 1:
                        painter.scale(room / needed, 1)
                        room = needed
                    painter.setFont(font)
                    painter.setPen(QColor(*ink))
                    painter.drawText(QPointF((room - needed) / 2, self._baseline), cell)
        return self._glyphs[key]

    def _blank(self, columns: int, colour: QColor) -> QPixmap:
        picture = QPixmap(columns * self._pixels.width(), self._pixels.height())
        picture.setDevicePixelRatio(self.density)
        picture.fill(colour)
        return picture

    def _band(self, start: int, end: int, top: float, height: float = 0) -> QRectF:
        return QRectF(start * self.width, top, (end - start) * self.width, height or self.stroke)


def _outline(cell: str) -> str:
    return cell[-1] if cell else " "


def _on_grid(face: QFont, width: float) -> QFont:
    """Return a font whose letters advance by one cell, with no kerning or ligatures."""
    font = QFont(face)
    font.setKerning(False)
    font.setStyleStrategy(QFont.StyleStrategy.PreferNoShaping)
    natural = QFontMetricsF(font).horizontalAdvance("0" * 64) / 64
    font.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, width - natural)
    return font
