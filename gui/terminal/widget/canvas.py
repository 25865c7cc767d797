"""Paints the terminal."""

import math
import time

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from bootmedic.core.terminal.modes import CursorShape
from bootmedic.core.terminal.rows import Point
from bootmedic.gui import theme
from bootmedic.gui.terminal.widget import palette
from bootmedic.gui.terminal.widget.typesetter import Typesetter
from bootmedic.gui.terminal.widget.viewport import Shown, Viewport

PADDING = 8
_ZOOMS = range(-5, 13)
_ZOOM_FACTOR = 1.1
_PAINT_SECONDS = 0.014  # rows that do not fit in this wait for the next frame
_FRAME_SECONDS = (0.016, 0.1)
_PAINT_SHARE = 0.12  # of the time, while output keeps coming


class Canvas(QWidget):
    """Paints a viewport, and knows where its cells are."""

    resized = Signal(int, int)
    refreshed = Signal()

    def __init__(self, viewport: Viewport) -> None:
        super().__init__()
        self.viewport, self.emulator = viewport, viewport.emulator
        self.preedit = ""
        self._zoom = 0
        self._pictures: dict[Shown, QPixmap] = {}
        self._on_screen: dict[int, QPixmap] = {}
        self._resume_row = 0
        self._next_frame = 0.0
        self._frame = QTimer(self, singleShot=True)
        self._frame.timeout.connect(self.refresh)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self._restyle()

    def refresh(self) -> None:
        self._frame.stop()
        self.viewport.forget_stale()
        self._next_frame = time.perf_counter() + _FRAME_SECONDS[0]
        self.update()
        self.refreshed.emit()

    def refresh_soon(self) -> None:
        """Schedule a repaint: at once for an echo, and less often during a flood."""
        if not self._frame.isActive():
            self._frame.start(max(round((self._next_frame - time.perf_counter()) * 1000), 0))

    def scroll_to(self, top: int) -> None:
        self.viewport.scroll_to(top)
        self.refresh()

    def zoom(self, step: int) -> None:
        self._zoom = min(max(self._zoom + step, _ZOOMS[0]), _ZOOMS[-1]) if step else 0
        self._restyle()

    def cell_at(self, position: QPointF, *, edge: bool = False) -> Point:
        """Return the nearest visible cell, or with `edge` the nearest edge between two."""
        column = math.floor((position.x() - PADDING) / self._type.width + edge / 2)
        row = math.floor((position.y() - PADDING) / self._type.height)
        return Point(
            min(max(row, 0), self.emulator.rows - 1),
            min(max(column, 0), self.emulator.columns - 1 + edge),
        )

    def cell_area(self, cell: Point) -> QRectF:
        width, height, density = self._type.width, self._type.height, self._type.density
        corner = round(PADDING * density) / density
        return QRectF(corner + cell.column * width, corner + cell.row * height, width, height)

    def sizeHint(self) -> QSize:
        return self._size_for(80, 24)

    def minimumSizeHint(self) -> QSize:
        return self._size_for(10, 2)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.DevicePixelRatioChange):
            self._restyle()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        start = time.perf_counter()
        self.viewport.forget_stale()
        colours = self._type.palette
        rows = self.viewport.rows(colours, block_cursor=self.hasFocus() and not self.preedit)
        complete = self._typeset(rows, start + _PAINT_SECONDS)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(*colours.paper))
            for index, picture in self._on_screen.items():
                painter.drawPixmap(self.cell_area(Point(index, 0)).topLeft(), picture)
            self._paint_cursor(painter)
        shortest, longest = _FRAME_SECONDS
        pause = (time.perf_counter() - start) / _PAINT_SHARE if complete else 0
        self._next_frame = start + min(max(pause, shortest), longest)
        if not complete:
            self.refresh_soon()

    def _typeset(self, rows: list[Shown], deadline: float) -> bool:
        """Draw the rows that are new, starting where the last frame ran out of time."""
        known, self._pictures = self._pictures, {}
        put_off, drawn = [], 0
        for step in range(len(rows)):
            index = (self._resume_row + step) % len(rows)
            row = rows[index]
            picture = known.get(row)
            if picture is None:
                if drawn and time.perf_counter() > deadline:
                    put_off.append(index)
                    continue
                picture = known[row] = self._type.picture(*row, self.emulator.columns)
                drawn += 1
            self._pictures[row] = self._on_screen[index] = picture
        self._resume_row = put_off[0] if put_off else 0
        return not put_off

    def _paint_cursor(self, painter: QPainter) -> None:
        """Paint any cursor but the block, which is part of its row."""
        cursor, modes = self.viewport.cursor, self.emulator.modes
        if cursor.row >= self.emulator.rows:
            return
        area, stroke = self.cell_area(cursor), self._type.stroke
        ink = QColor(*self._type.palette.ink)
        painter.setPen(ink)
        if self.preedit:
            font = self._font()
            font.setUnderline(True)
            painter.setFont(font)
            area.setWidth(painter.fontMetrics().horizontalAdvance(self.preedit))
            area.moveRight(min(area.right(), self.width()))
            painter.fillRect(area, theme.colour("selected"))
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, self.preedit)
        elif not modes.cursor_visible:
            return
        elif not self.hasFocus():
            painter.drawRect(area.adjusted(0.5, 0.5, -0.5, -0.5))
        elif modes.cursor_shape is CursorShape.BAR:
            painter.fillRect(area.adjusted(0, 0, 2 * stroke - area.width(), 0), ink)
        elif modes.cursor_shape is CursorShape.UNDERLINE:
            painter.fillRect(area.adjusted(0, area.height() - 2 * stroke, 0, 0), ink)

    def _font(self) -> QFont:
        font = theme.font(theme.terminal_scale() * _ZOOM_FACTOR**self._zoom, mono=True)
        font.setStyleHint(QFont.StyleHint.Monospace)
        font.setFixedPitch(True)
        return font

    def _restyle(self) -> None:
        colours = palette.current()
        self.emulator.ink, self.emulator.paper = colours.ink, colours.paper
        self._type = Typesetter(self._font(), colours, self.devicePixelRatioF())
        self._pictures, self._on_screen = {}, {}
        if self.isVisible():
            self._fit()
        self.update()

    def _fit(self) -> None:
        columns = int((self.width() - 2 * PADDING) / self._type.width)
        rows = int((self.height() - 2 * PADDING) / self._type.height)
        if self.emulator.resize(columns, rows):
            self._pictures, self._on_screen = {}, {}
            self.refresh()
            self.resized.emit(self.emulator.columns, self.emulator.rows)

    def _size_for(self, columns: int, rows: int) -> QSize:
        return QSize(
            math.ceil(columns * self._type.width) + 2 * PADDING,
            math.ceil(rows * self._type.height) + 2 * PADDING,
        )
