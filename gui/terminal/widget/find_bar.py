"""Searches the scrollback."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.terminal.rows import Point, Row
from bootmedic.core.terminal.search import Found, matches, nearest
from bootmedic.gui.background import Task
from bootmedic.gui.terminal.widget.canvas import PADDING, Canvas
from bootmedic.gui.terminal.widget.keyboard import Command, interpret
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import restyle, row
from bootmedic.gui.widgets.text import label


class FindBar(QFrame):
    """A search bar that floats, so that opening it does not resize the screen."""

    def __init__(self, parent: QWidget, canvas: Canvas) -> None:
        super().__init__(parent)
        self._canvas, self._viewport = canvas, canvas.viewport
        self._search = Task(self)
        self.setProperty("css_class", "card")
        self.field = QLineEdit(placeholderText="Find", maxLength=500)
        self.field.setAccessibleName("Find in the terminal")
        self.field.textChanged.connect(self._start_again)
        self.field.installEventFilter(self)
        self.status = label(css_class="muted", scale=0.92)
        self.status.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.status.setMinimumWidth(self.fontMetrics().horizontalAdvance("No matches"))
        self.setLayout(
            row(
                (self.field, 1),
                4,
                self.status,
                Button("Previous match (Enter)", self.previous, "up", "quiet"),
                Button("Next match (Shift+Enter)", self.next, "down", "quiet"),
                Button("Close (Esc)", self.dismiss, "close", "quiet"),
                spacing=2,
                margins=5,
            )
        )
        canvas.installEventFilter(self)
        self.hide()

    def start(self, text: str) -> None:
        if text and text != self.field.text():
            self.field.setText(text)
        elif self.isHidden():
            self._start_again()
        self.show()
        self._place()
        self.field.selectAll()
        self.field.setFocus()

    def dismiss(self) -> None:
        self._search.stop()
        self._viewport.wanted, self._viewport.match = "", None
        self._canvas.setFocus()
        self._canvas.refresh()
        self.hide()

    def previous(self) -> None:
        self._find(backwards=True)

    def next(self) -> None:
        self._find(backwards=False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._canvas:
            if event.type() == QEvent.Type.Resize:
                self._place()
        elif isinstance(event, QKeyEvent) and event.type() != QEvent.Type.KeyRelease:
            return self._handle_key(event)
        return False

    def _handle_key(self, event: QKeyEvent) -> bool:
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        enter = self.next if shift else self.previous
        action = {
            Qt.Key.Key_Escape.value: self.dismiss,
            Qt.Key.Key_Return.value: enter,
            Qt.Key.Key_Enter.value: enter,
            Qt.Key.Key_Up.value: self.previous,
            Qt.Key.Key_Down.value: self.next,
        }.get(event.key(), self.field.selectAll if interpret(event) is Command.FIND else None)
        if action:
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                action()
        return bool(action)

    def _start_again(self) -> None:
        self._viewport.wanted, self._viewport.match = self.field.text(), None
        self._canvas.refresh()
        self.previous()

    def _find(self, *, backwards: bool) -> None:
        viewport, emulator = self._viewport, self._canvas.emulator
        wanted, first, epoch = viewport.wanted, emulator.engine.first, emulator.epoch
        rows = emulator.engine.rows(first, emulator.end)
        edge = Point(viewport.top + emulator.rows, 0) if backwards else Point(viewport.top, -1)
        origin = viewport.match.start if viewport.match else edge

        def work(cancel: CancelToken) -> Found | None:
            def unless_cancelled(each: Row) -> Row:
                cancel.check()
                return each

            regions = matches(map(unless_cancelled, rows), first, wanted)
            return nearest(regions, origin, backwards=backwards)

        def done(found: Found | None) -> None:
            if epoch == emulator.epoch:
                self._show(found)

        self._search.start(work, done)

    def _show(self, found: Found | None) -> None:
        self._viewport.match = found.region if found else None
        if found:
            self._viewport.reveal(found.region.start.row)
            self.status.setText(f"{found.ordinal} of {found.total}")
        else:
            self.status.setText("No matches" if self._viewport.wanted else "")
        restyle(self.status, "muted" if found else "error")
        self._canvas.refresh()
        self._place()

    def _place(self) -> None:
        """Move to the top corner, or to the bottom one if the bar would hide the match."""
        room = self._canvas.geometry()
        width = min(self.fontMetrics().horizontalAdvance("0") * 48, room.width() - 2 * PADDING)
        self.resize(width, self.sizeHint().height())
        self.move(max(room.right() - self.width() - PADDING, 0), room.top() + PADDING)
        if match := self._viewport.match:
            last = Point(match.end.row - self._viewport.top, match.end.column - 1)
            if self._canvas.cell_area(last).intersects(self.geometry()):
                self.move(self.x(), room.bottom() - self.height() - PADDING)
