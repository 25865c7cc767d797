"""Shows a path through the cloud."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QWidget

from bootmedic.core.model.path import Path, PathResult
from bootmedic.core.model.status import Status
from bootmedic.gui import theme
from bootmedic.gui.widgets import icons
from bootmedic.gui.widgets.layout import add, column, row
from bootmedic.gui.widgets.text import Elided, Prose, label, tooltip

_STYLES = {
    PathResult.PASSED: Status("status-good", "good", "Open"),
    PathResult.BLOCKED: Status("status-bad", "bad", "Blocked"),
    PathResult.UNKNOWN: Status("status-unknown", "warn", "Not settled"),
}
_ICON = 20


class PathCard(QFrame):
    """A card with the steps of one path, on which the broken step is marked."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.setProperty("css_class", "card")
        status = _STYLES[path.passage]
        source = f" (as {path.source})" if path.source and not path.origin else ""
        heading = row(
            (
                Elided(f"In the cloud: {path.title[0].lower()}{path.title[1:]}{source}", bold=True),
                1,
            ),
            icons.Glyph(status.icon, status.colour, 16),
            label(status.word),
            spacing=6,
        )
        layout = column(heading, _Chain(path), spacing=8, margins=(16, 12, 16, 12))
        telling = [step for step in path.steps if step.passage is not PathResult.PASSED]
        for step in telling or path.steps[-1:]:
            style = "error" if step.passage is PathResult.BLOCKED else "muted"
            add(layout, Prose(f"{step.label}: {step.detail}", style, 0.95))
        self.setLayout(layout)
        self.setToolTip(tooltip("\n".join(f"{s.label}: {s.detail}" for s in path.steps)))


class _Chain(QWidget):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._steps = path.steps
        self.setFixedHeight(_ICON + self.fontMetrics().height() + 6)
        self.setAccessibleName(path.title)
        self.setAccessibleDescription(
            "; ".join(f"{step.label} {step.passage}: {step.detail}" for step in path.steps)
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        width = self.width() / len(self._steps)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, step in enumerate(self._steps):
                status, middle = _STYLES[step.passage], width * (position + 0.5)
                if position:
                    broken = any(s.passage is PathResult.BLOCKED for s in self._steps[:position])
                    style = Qt.PenStyle.DotLine if broken else Qt.PenStyle.SolidLine
                    painter.setPen(
                        QPen(theme.colour("outline" if broken else "good_line"), 2, style)
                    )
                    start, end = middle - width + _ICON, middle - _ICON
                    painter.drawLine(QPointF(start, _ICON / 2), QPointF(end, _ICON / 2))
                icons.paint(
                    painter, QRectF(middle - _ICON / 2, 0, _ICON, _ICON), status.icon, status.colour
                )
                plain = step.passage is PathResult.PASSED
                painter.setFont(theme.font(0.92, bold=not plain))
                painter.setPen(theme.colour("muted" if plain else status.colour))
                words = painter.fontMetrics().elidedText(
                    step.label, Qt.TextElideMode.ElideRight, int(width) - 4
                )
                area = QRectF(width * position, _ICON + 3, width, self.height() - _ICON)
                painter.drawText(area, Qt.AlignmentFlag.AlignHCenter, words)
