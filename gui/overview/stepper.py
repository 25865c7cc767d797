"""Draws the install's progress."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from bootmedic.core.model.progress import Phase, Progress
from bootmedic.core.model.status import phase_status
from bootmedic.gui import theme
from bootmedic.gui.widgets import icons

_ICON, _GAP = 20, 7


class Stepper(QWidget):
    """The install's phases in a line, each with its state."""

    def __init__(self) -> None:
        super().__init__()
        self._progress = Progress()
        self.setFixedHeight(max(_ICON, self.fontMetrics().height()) + 4)
        self.setAccessibleName("Install progress")

    def show_progress(self, progress: Progress) -> None:
        if progress != self._progress or not self.accessibleDescription():
            self._progress = progress
            words = (f"{progress.label(p)}: {phase_status(progress, p).word}" for p in Phase)
            self.setAccessibleDescription(", ".join(words))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        steps = []
        for phase in Phase:
            status = phase_status(self._progress, phase)
            current = status.colour in ("bad", "accent")
            label = self._progress.label(phase)
            text = f"{label.removesuffix(' up')} failed" if status.colour == "bad" else label
            font = theme.font(bold=current)
            steps.append((status, text, font, QFontMetricsF(font).horizontalAdvance(text) + 2))
        spare = (self.width() - sum(_ICON + _GAP + width for *_, width in steps)) / (len(steps) - 1)
        x, middle = 0.0, self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for status, text, font, width in steps:
                icons.paint(
                    painter, QRectF(x, middle - _ICON / 2, _ICON, _ICON), status.icon, status.colour
                )
                x += _ICON + _GAP
                painter.setFont(font)
                painter.setPen(theme.colour("text" if status.colour == "good" else status.colour))
                painter.drawText(
                    QRectF(x, 0, width, self.height()), Qt.AlignmentFlag.AlignVCenter, text
                )
                x += width
                if spare > 24:
                    painter.setPen(
                        QPen(theme.colour("good_line" if status.colour == "good" else "line"), 2)
                    )
                    painter.drawLine(QPointF(x + 10, middle), QPointF(x + spare - 10, middle))
                x += spare
