"""Adds input to the terminal's canvas."""

from typing import Any

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QInputMethodEvent,
    QKeyEvent,
    QMouseEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication

from bootmedic.core.terminal.keys import Text
from bootmedic.gui.terminal.widget.canvas import Canvas
from bootmedic.gui.terminal.widget.keyboard import Command, interpret
from bootmedic.gui.terminal.widget.pointer import Pointer
from bootmedic.gui.terminal.widget.viewport import Viewport


class Screen(Canvas):
    """The canvas, with a keyboard, an input method and a mouse."""

    typed = Signal(object)
    commanded = Signal(object)
    focus_changed = Signal(bool)
    menu_wanted = Signal(QPoint)

    def __init__(self, viewport: Viewport) -> None:
        super().__init__(viewport)
        self.pointer = Pointer(self)
        self.setAccessibleName("Terminal")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        self.setInputMethodHints(
            Qt.InputMethodHint.ImhNoAutoUppercase | Qt.InputMethodHint.ImhNoPredictiveText
        )
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.IBeamCursor)
        self.refreshed.connect(self._tell_input_method)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(interpret(event) is not None)
            return True
        return super().event(event)

    def focusNextPrevChild(self, next: bool) -> bool:
        return False  # Tab is the host's

    def keyPressEvent(self, event: QKeyEvent) -> None:
        meaning = interpret(event)
        if meaning is None:
            event.ignore()
        elif isinstance(meaning, Command):
            self.commanded.emit(meaning)
        else:
            self.typed.emit(meaning)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.preedit = event.preeditString()
        if self.preedit:
            self.viewport.follow()
        if event.commitString():
            self.typed.emit(Text(event.commitString()))
        self.refresh()

    def inputMethodQuery(self, query: Qt.InputMethodQuery) -> Any:
        if query == Qt.InputMethodQuery.ImCursorRectangle:
            return self.cell_area(self.viewport.cursor).toRect()
        return super().inputMethodQuery(query)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.update()
        self.focus_changed.emit(True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.preedit = ""
        self.update()
        self.focus_changed.emit(False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pointer.press(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.pointer.press(event, double=True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        hosts = self.pointer.is_the_hosts(event.modifiers())
        self.setCursor(Qt.CursorShape.ArrowCursor if hosts else Qt.CursorShape.IBeamCursor)
        self.pointer.move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.pointer.release(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.pointer.wheel(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        clicked = event.reason() == QContextMenuEvent.Reason.Mouse
        if not (clicked and self.pointer.is_the_hosts(event.modifiers())):
            self.menu_wanted.emit(event.globalPos())

    def _tell_input_method(self) -> None:
        if self.hasFocus():
            QApplication.inputMethod().update(Qt.InputMethodQuery.ImCursorRectangle)
