"""Shows the strip below the pages, with a row for each transfer, tunnel and notice."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QProgressBar, QScrollArea, QSizePolicy, QWidget

from bootmedic.core.errors import BootmedicError
from bootmedic.gui.background import Task
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import PAGE_MARGINS, add, clear, column, frame, restyle, row
from bootmedic.gui.widgets.text import Elided, Prose

_REFRESH_MS = 200
_NOTICE_MS = 4000
_MOST_LINES = 13
_STEPS = 1000
_RESULT_ICONS = {
    "good": "status-good",
    "warn": "status-warning",
    "bad": "status-bad",
    "muted": "status-removed",
}


class Row(QFrame):
    """One activity, with its progress and buttons. Dismissing it cancels its task."""

    dismissed = Signal()

    def __init__(self, icon: str, title: str) -> None:
        super().__init__()
        self.setProperty("css_class", "card")
        self._task = Task(self)
        self._glyph = Glyph(icon, "accent")
        self._title, self._detail = Elided(bold=True), Elided(css_class="muted")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 16)
        self._bar.setAccessibleName(title)
        self._message = Prose()
        self._buttons = row(spacing=2)
        self.body = column(self._message, spacing=2, margins=(28, 0, 0, 0))
        line = row(
            self._glyph, self._title, (self._detail, 1), self._bar, self._buttons, spacing=10
        )
        self.setLayout(column(line, self.body, spacing=0, margins=(12, 3, 6, 3)))
        self._title.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self._title.setMinimumWidth(1)
        self._message.setContentsMargins(0, 0, 0, 5)
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self.refresh)
        self._bar.hide()
        self.set_title(title)
        self.set_message("")

    @property
    def running(self) -> bool:
        return self._timer.isActive()

    def begin(self, icon: str, title: str, *buttons: QWidget) -> None:
        self.set_status(icon, "accent")
        self.set_title(title)
        self.set_message("")
        self.set_buttons(*buttons)
        self._timer.start()
        self.refresh()

    def refresh(self) -> None:
        """Update the row. This is called regularly between `begin` and `end`."""

    def set_title(self, title: str) -> None:
        self._title.set(title)

    def set_detail(self, detail: str) -> None:
        self._detail.set(detail)

    def set_message(self, text: str) -> None:
        self._message.set(text)
        self._message.setVisible(bool(text))

    def set_status(self, icon: str, colour: str) -> None:
        self._glyph.set(icon, colour)
        restyle(self, colour if colour in ("bad", "warn") else "card")

    def set_progress(self, fraction: float | None) -> None:
        """Show the progress bar. None is for work whose end is not known."""
        self._bar.setRange(0, 0 if fraction is None else _STEPS)
        self._bar.setValue(round((fraction or 0) * _STEPS))
        self._bar.show()

    def set_buttons(self, *buttons: QWidget) -> None:
        self._bar.hide()
        clear(self._buttons)
        add(self._buttons, *buttons)

    def end(self, title: str, colour: str, *buttons: QWidget, message: str = "") -> None:
        """Show a result, which stays until it is dismissed."""
        self._timer.stop()
        self.set_title(title)
        self.set_detail("")
        self.set_message(message)
        self.set_status(_RESULT_ICONS[colour], colour)
        self.set_buttons(*buttons, Button("Dismiss", self.dismiss, "close", "quiet"))

    def fail(self, title: str, error: BootmedicError, retry: Callable[[], object]) -> None:
        self.end(title, "bad", Button("Try again", retry, css_class="quiet"), message=str(error))

    def dismiss(self) -> None:
        self._task.stop()
        self._timer.stop()
        self.hide()
        self.dismissed.emit()
        self.deleteLater()

    def dismiss_soon(self) -> None:
        QTimer.singleShot(_NOTICE_MS, self, self.dismiss)


R = TypeVar("R", bound=Row)


class Activity(QScrollArea):
    """The strip of rows. It is as tall as they are, up to a limit, and hidden when empty."""

    stopping = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, widgetResizable=True)
        self.rows: list[Row] = []
        self._column = column(spacing=6, margins=(PAGE_MARGINS[0], 0, PAGE_MARGINS[2], 12))
        self._content = frame(self._column)
        self.setWidget(self._content)
        self.setAccessibleName("Transfers and tunnels")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.hide()

    def add(self, new: R) -> R:
        """Put a row at the top, where it is in view."""
        self.rows.insert(0, new)
        self._column.insertWidget(0, new)
        new.dismissed.connect(lambda: self._forget(new))
        self.verticalScrollBar().setValue(0)
        self.show()
        return new

    def stop(self) -> None:
        self.stopping.emit()
        for each in list(self.rows):
            each.dismiss()

    def sizeHint(self) -> QSize:
        wanted = self._column.totalHeightForWidth(self.viewport().width())
        wanted = wanted if wanted > 0 else self._column.totalSizeHint().height()
        return QSize(0, min(wanted, self.fontMetrics().height() * _MOST_LINES))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().eventFilter(watched, event)

    def _forget(self, gone: Row) -> None:
        if gone in self.rows:
            self.rows.remove(gone)
        self.setVisible(bool(self.rows))
