"""Handles the mouse in a terminal."""

import time

from PySide6.QtCore import QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QSinglePointEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from bootmedic.core.terminal.keys import Key, encode
from bootmedic.core.terminal.mouse import Action, Button, Mouse, report
from bootmedic.core.terminal.rows import Point
from bootmedic.core.terminal.selection import Unit, select
from bootmedic.gui.terminal.widget.canvas import Canvas
from bootmedic.gui.terminal.widget.keyboard import control_key

_BUTTONS = {
    Qt.MouseButton.LeftButton: Button.LEFT,
    Qt.MouseButton.MiddleButton: Button.MIDDLE,
    Qt.MouseButton.RightButton: Button.RIGHT,
}
_NOTCH = 120


class Pointer(QObject):
    """Selects and scrolls, or reports to a host that asked for the mouse unless Shift is held."""

    outgoing = Signal(bytes)
    selected = Signal()
    middle_clicked = Signal()

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas, self._viewport, self._emulator = canvas, canvas.viewport, canvas.emulator
        self._reported: list[Button] = []  # the host saw these go down, so it must see them go up
        self._last_cell: Point | None = None
        self._anchor = Point(0, 0)
        self._unit = Unit.CHARACTER
        self._position = QPointF()
        self._double_clicked = 0.0
        self._turned = 0.0
        self._dragging = QTimer(self, interval=40)
        self._dragging.timeout.connect(self._scroll_past_edge)

    def is_the_hosts(self, modifiers: Qt.KeyboardModifier) -> bool:
        return (
            bool(self._emulator.modes.tracking)
            and not modifiers & Qt.KeyboardModifier.ShiftModifier
            and self._viewport.top == self._emulator.engine.top
        )

    def press(self, event: QMouseEvent, *, double: bool = False) -> None:
        button = _BUTTONS.get(event.button())
        if button is not None and self.is_the_hosts(event.modifiers()):
            self._reported.append(button)
            self._report(Action.PRESS, button, event)
        elif button is Button.LEFT:
            self._start_selecting(event, double)
        elif button is Button.MIDDLE:
            self.middle_clicked.emit()

    def move(self, event: QMouseEvent) -> None:
        if self._dragging.isActive():
            self._position = event.position()
            self._extend()
        elif self._canvas.cell_at(event.position()) != self._last_cell and (
            self._reported or self.is_the_hosts(event.modifiers())
        ):
            self._report(Action.MOVE, min(self._reported, default=Button.NONE), event)

    def release(self, event: QMouseEvent) -> None:
        button = _BUTTONS.get(event.button())
        if button is not None and button in self._reported:
            self._reported = [other for other in self._reported if other is not button]
            self._report(Action.RELEASE, button, event)
        elif button is Button.LEFT and self._dragging.isActive():
            self._dragging.stop()
            self.selected.emit()

    def wheel(self, event: QWheelEvent) -> None:
        held, modes = event.modifiers(), self._emulator.modes
        shift = held & Qt.KeyboardModifier.ShiftModifier
        # macOS turns Shift+wheel sideways.
        angle = event.angleDelta().y() or (event.angleDelta().x() if shift else 0)
        if held & Qt.KeyboardModifier.ControlModifier:
            if steps := self._steps(angle, 1):
                self._canvas.zoom(steps)
        elif self.is_the_hosts(held):
            steps = self._steps(angle, 1)
            for _ in range(abs(steps)):
                self._report(
                    Action.PRESS, Button.WHEEL_UP if steps > 0 else Button.WHEEL_DOWN, event
                )
        elif steps := self._steps(angle, QApplication.wheelScrollLines()):
            following = self._viewport.top == self._emulator.engine.top
            if modes.alternate_screen and modes.wheel_as_arrows and following and not shift:
                self.outgoing.emit(encode(Key("Up" if steps > 0 else "Down"), modes) * abs(steps))
            else:
                self._canvas.scroll_to(self._viewport.top - steps)

    def _steps(self, angle: int, each_notch: int) -> int:
        """Return the whole steps turned. A touchpad sends fractions of a notch, which add up."""
        self._turned += angle * each_notch / _NOTCH
        steps = int(self._turned)
        self._turned -= steps
        return steps

    def _report(self, action: Action, button: Button, event: QSinglePointEvent) -> None:
        row, column = self._last_cell = self._canvas.cell_at(event.position())
        held = event.modifiers()
        alt, ctrl = bool(held & Qt.KeyboardModifier.AltModifier), bool(held & control_key())
        if data := report(Mouse(action, button, column, row, alt, ctrl), self._emulator.modes):
            self.outgoing.emit(data)

    def _start_selecting(self, event: QMouseEvent, double: bool) -> None:
        now = time.monotonic()
        moved = (event.position() - self._position).manhattanLength()
        triple = (
            now - self._double_clicked < QApplication.doubleClickInterval() / 1000
            and moved < QApplication.startDragDistance()
        )
        self._double_clicked = now if double else 0
        self._position = event.position()
        extending = (
            event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            and self._viewport.selection
            and not (double or triple or self._emulator.modes.tracking)
        )
        if not extending:
            self._unit = Unit.WORD if double else Unit.LINE if triple else Unit.CHARACTER
            self._anchor = self._head()
        self._dragging.start()
        self._extend()

    def _head(self) -> Point:
        row, column = self._canvas.cell_at(self._position, edge=self._unit is Unit.CHARACTER)
        return Point(self._viewport.top + row, column)

    def _extend(self) -> None:
        self._viewport.selection = select(self._emulator, self._anchor, self._head(), self._unit)
        self._canvas.refresh()

    def _scroll_past_edge(self) -> None:
        y = self._position.y()
        if beyond := min(y, 0) + max(y - self._canvas.height(), 0):
            rows = 1 + int(abs(beyond) / 16)
            self._viewport.scroll_to(self._viewport.top + (rows if beyond > 0 else -rows))
            self._extend()
