"""Defines the widget that shows a log."""

import re
import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QMenu, QToolTip

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.logview.query import Query
from bootmedic.core.logview.reader import MOST_COPIED, Point, ShownLine
from bootmedic.gui import theme
from bootmedic.gui.background import Task
from bootmedic.gui.gil_yield import readers_paused
from bootmedic.gui.logs.excerpt import Excerpt
from bootmedic.gui.logs.painting import Emphasis, Grid
from bootmedic.gui.widgets.text import tooltip

_STEPS = 1_000_000  # of the scroll bar, when it stands for bytes
_SIDEWAYS = 8
_WORD = re.compile(r"[\w.:/@-]+")
_Key = QKeySequence.StandardKey


class LogViewer(QAbstractScrollArea):
    """Paints a log, and handles scrolling, selection and the keyboard."""

    said = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.excerpt, self.emphasis, self.grid = Excerpt(self), Emphasis(), Grid()
        self.copying = Task(self, reads="The log")
        self._highlighting = Task(self, reads="The log")
        self._wraps = True
        self._wheel_rest = 0.0
        self._dragged_to: int | None = None
        self._pointer = QPointF()
        self._dragging = QTimer(self, interval=40)
        self._dragging.timeout.connect(self._drag)
        self.setAccessibleName("Log")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setStyleSheet("QAbstractScrollArea::corner { background: transparent; }")
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        self.excerpt.changed.connect(self._refresh)
        self.excerpt.arrived.connect(self._arrive)
        self.verticalScrollBar().actionTriggered.connect(self._scroll_by_bar)

    def shown_lines(self) -> list[ShownLine]:
        return list(dict.fromkeys(line for line, _ in self.excerpt.on_screen()))

    def set_wrapping(self, wraps: bool) -> None:
        self._wraps = wraps
        self._refresh()

    def set_query(self, query: Query | None) -> None:
        self._highlighting.stop()
        self.emphasis.query, self.emphasis.spans = query, {}
        self._refresh()

    def reveal(self, line: ShownLine) -> None:
        if self.excerpt.shows(line.offset):
            self._arrive(line)
        else:
            self.excerpt.go_to_offset(line.offset, reveal=True)

    def copy(self) -> None:
        """Copy the selection, or else the current line."""
        reader, caret = self.excerpt.reader, self.emphasis.caret
        if reader and caret:
            whole_line = Point(caret.offset, 0), Point(caret.offset, sys.maxsize)
            first, last = self.emphasis.selection or whole_line
            self.said.emit("Copying…")
            self.copying.start(partial(reader.text_between, first, last), self._copied)

    def select_all(self) -> None:
        self.emphasis.anchor = Point(0, 0)
        self._set_caret(Point(self.excerpt.size, sys.maxsize), extend=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        with readers_paused(), QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.colour("surface"))
            self.grid.paint(painter, self.viewport().width(), self.excerpt, self.emphasis)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.grid.left = self.horizontalScrollBar().value()
        self.viewport().update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        across, down = event.angleDelta().x(), event.angleDelta().y()
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            across, down = across or down, 0
        if abs(across) > abs(down):
            self._scroll_sideways(-round(across * _SIDEWAYS / 120))
        else:
            self._wheel_rest -= down * QApplication.wheelScrollLines() / 120
            rows = int(self._wheel_rest)
            self._wheel_rest -= rows
            self._scroll(rows)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        excerpt, page = self.excerpt, max(self.excerpt.height - 1, 1)
        extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        keys: dict[int, Callable[[], object]] = {
            Qt.Key.Key_Up: partial(self._step, -1, extend=extend),
            Qt.Key.Key_Down: partial(self._step, 1, extend=extend),
            Qt.Key.Key_PageUp: partial(self._scroll, -page),
            Qt.Key.Key_PageDown: partial(self._scroll, page),
            Qt.Key.Key_Left: partial(self._scroll_sideways, -_SIDEWAYS),
            Qt.Key.Key_Right: partial(self._scroll_sideways, _SIDEWAYS),
            Qt.Key.Key_Home: partial(excerpt.go_to_offset, 0),
            Qt.Key.Key_End: excerpt.go_to_end,
        }
        standard = {
            _Key.Copy: self.copy,
            _Key.SelectAll: self.select_all,
            _Key.MoveToStartOfDocument: keys[Qt.Key.Key_Home],
            _Key.MoveToEndOfDocument: excerpt.go_to_end,
        }
        matching = (action for key, action in standard.items() if event.matches(key))
        if action := next(matching, keys.get(event.key())):
            action()
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.excerpt.lines:
            self._pointer = event.position()
            extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._set_caret(self._under(self._pointer)[1], extend=extend)
            self._dragging.start()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._dragging.isActive() and self.excerpt.lines:
            self._set_caret(self._under(self._pointer)[1], extend=True)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging.stop()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.excerpt.lines:
            line, point = self._under(event.position())
            for word in _WORD.finditer(line.text):
                if word.start() <= point.column <= word.end():
                    self.emphasis.anchor = Point(line.offset, word.start())
                    self._set_caret(Point(line.offset, word.end()), extend=True)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if not self.emphasis.selection and self.excerpt.lines:
            self._set_caret(self._under(QPointF(event.pos()))[1])
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("&Copy" if self.emphasis.selection else "&Copy Line", self.copy)
        menu.addAction("Select &All", self.select_all)
        menu.popup(event.globalPos())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.excerpt.lines:
            mark = self.emphasis.mark_on(self._under(QPointF(event.pos()))[0])
            QToolTip.showText(event.globalPos(), tooltip(mark.title if mark else ""), self)
            return True
        return super().viewportEvent(event)

    def _under(self, place: QPointF) -> tuple[ShownLine, Point]:
        excerpt = self.excerpt
        line, first = excerpt.at_row(excerpt.top + int(place.y() // self.grid.row_height))
        return line, Point(line.offset, self.grid.column_at(line.text, first, place.x()))

    def _drag(self) -> None:
        """Scroll while a selection is dragged outside the widget."""
        area, x, y = self.viewport().rect(), self._pointer.x(), self._pointer.y()
        if self.excerpt.lines and not area.contains(self._pointer.toPoint()):
            self._scroll(int((y - max(min(y, area.height()), 0)) / 8))
            self._scroll_sideways(int((x - max(min(x, area.width()), 0)) / 4))
            self._set_caret(self._under(self._pointer)[1], extend=True)

    def _step(self, lines: int, *, extend: bool) -> None:
        excerpt, caret = self.excerpt, self.emphasis.caret
        if not excerpt.lines:
            return
        offset = excerpt.top_offset
        if caret and excerpt.shows(caret.offset):
            position = max(
                min(excerpt.position_of(caret.offset) + lines, len(excerpt.lines) - 1), 0
            )
            offset = excerpt.lines[position].offset
        excerpt.bring_into_view(offset)
        self._set_caret(Point(offset, 0), extend=extend)
        self.setAccessibleDescription(excerpt.lines[excerpt.position_of(offset)].text)

    def _set_caret(self, point: Point, *, extend: bool = False) -> None:
        self.emphasis.caret = point
        if not extend or self.emphasis.anchor is None:
            self.emphasis.anchor = point
        self.viewport().update()

    def _arrive(self, line: ShownLine) -> None:
        self._set_caret(Point(line.offset, 0))
        self.setAccessibleDescription(line.text)
        spans = self.emphasis.query.spans(line.text, 1) if self.emphasis.query else []
        start, end = spans[0] if spans else (0, 0)
        self.excerpt.bring_into_view(line.offset, start)
        bar = self.horizontalScrollBar()
        if start < bar.value() or end > bar.value() + bar.pageStep():
            bar.setValue(0 if end < bar.pageStep() else start - bar.pageStep() // 3)

    def _copied(self, result: tuple[str, bool]) -> None:
        text, whole = result
        QApplication.clipboard().setText(text)
        self.said.emit("" if whole else f"Only the first {MOST_COPIED:,} lines were copied.")

    def _scroll(self, rows: int) -> None:
        if rows:
            self.excerpt.scroll_to(self.excerpt.top + rows)

    def _scroll_sideways(self, columns: int) -> None:
        self.horizontalScrollBar().setValue(self.grid.left + columns)

    def _scroll_by_bar(self, action: int) -> None:
        bar, excerpt = self.verticalScrollBar(), self.excerpt
        step = bar.SliderAction
        rows = {
            step.SliderSingleStepAdd.value: 1,
            step.SliderSingleStepSub.value: -1,
            step.SliderPageStepAdd.value: excerpt.height,
            step.SliderPageStepSub.value: -excerpt.height,
        }
        if action in rows:
            self._scroll(rows[action])
        elif bar.maximum() != _STEPS:
            excerpt.scroll_to(bar.sliderPosition())
        else:
            self._dragged_to = bar.sliderPosition()
            self._catch_up_with_bar()

    def _catch_up_with_bar(self) -> None:
        """Jump to the dragged bar once the last jump has ended, or a drag would show nothing."""
        excerpt, position = self.excerpt, self._dragged_to
        if position is not None and not excerpt.going.busy:
            self._dragged_to = None
            if position == _STEPS:
                excerpt.go_to_end()
            else:
                excerpt.go_to_offset(excerpt.size * position // _STEPS)

    def _refresh(self) -> None:
        excerpt, grid, area = self.excerpt, self.grid, self.viewport()
        grid.digits = max(len(str(excerpt.lines[-1].number or 0)) if excerpt.lines else 0, 4)
        columns = grid.columns(area.width())
        excerpt.reshape(max(area.height() // grid.row_height, 1), columns if self._wraps else 0)
        widest = 0 if self._wraps else max((len(line.text) for line in excerpt.lines), default=0)
        self.horizontalScrollBar().setRange(0, max(widest - columns, 0))
        self.horizontalScrollBar().setPageStep(columns)
        self._catch_up_with_bar()
        if not self.verticalScrollBar().isSliderDown() and not excerpt.going.busy:
            self._place_bar()
        self._highlight()
        area.update()

    def _highlight(self) -> None:
        """Find the matches in the background: RE2 gives up the interpreter's lock at each one."""
        query, known = self.emphasis.query, self.emphasis.spans
        if not query or self._highlighting.busy:
            return
        texts = {line.text for line in self.excerpt.lines}

        def work(cancel: CancelToken) -> dict[str, list[tuple[int, int]]]:
            spans = {text: known[text] for text in texts & known.keys()}
            for text in texts - known.keys():
                cancel.check()
                spans[text] = query.spans(text)
            return spans

        def done(spans: dict[str, list[tuple[int, int]]]) -> None:
            self.emphasis.spans = spans
            self._refresh()

        if texts - known.keys():
            self._highlighting.start(work, done)

    def _place_bar(self) -> None:
        """Set the scroll bar: in rows if all are loaded, or else in bytes, which need no index."""
        bar, excerpt = self.verticalScrollBar(), self.excerpt
        if excerpt.whole:
            most, page, value = excerpt.lowest_top, excerpt.height, excerpt.top
        else:
            covered = (excerpt.end - excerpt.start) * excerpt.height // max(excerpt.rows, 1)
            most, page = _STEPS, min(_STEPS * covered // excerpt.size, _STEPS)
            value = _STEPS if excerpt.at_end else _STEPS * excerpt.top_offset // excerpt.size
        with QSignalBlocker(bar):
            bar.setRange(0, most)
            bar.setPageStep(page)
            bar.setValue(value)
