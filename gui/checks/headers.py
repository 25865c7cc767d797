"""Draws the headings of the table of checks."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from bootmedic.core.model.check import INSPECTION, CheckOutcome
from bootmedic.core.model.check_table import host_label, kind_of
from bootmedic.core.text import printable
from bootmedic.gui import theme
from bootmedic.gui.checks.model import CheckModel

_SCALE = 0.92
_PADDING = 10
_NARROWEST = 34
_SHORTEST_NAME, _LONGEST_NAME = 12, 28  # the characters that a long name is cut to


class CheckHeader(QHeaderView):
    """Two lines of headings: the groups, and beneath each its checks."""

    def __init__(self, model: CheckModel, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._model = model
        self.setAccessibleName("Checks")
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setMinimumSectionSize(_NARROWEST)

    def needs(self) -> list[int]:
        """Return the least width of each column."""
        titles, groups = QFontMetrics(theme.font(_SCALE)), QFontMetrics(theme.font(bold=True))
        widths = [
            max(titles.horizontalAdvance(kind_of(check_id).title) + _PADDING, _NARROWEST)
            for check_id in self._model.columns
        ]
        for name, span in self._groups().items():
            needed = groups.horizontalAdvance(name) + 2 * _PADDING
            widths[span[-1]] += max(needed - sum(widths[at] for at in span), 0)
        return widths

    def fit(self, room: int) -> None:
        """Give each column what its headings need, and an equal share of the rest."""
        widths = self.needs()
        share, odd = divmod(max(room - sum(widths), 0), len(widths) or 1)
        for at, width in enumerate(widths):
            self.resizeSection(at, width + share + (at < odd))

    def sizeHint(self) -> QSize:
        return QSize(self.length(), 2 * self.fontMetrics().height() + 22 if self._groups() else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        middle, bottom = self.height() // 2, self.height() - 1
        with QPainter(self.viewport()) as painter:
            for name, span in self._groups().items():
                areas = [
                    QRect(self.sectionViewportPosition(at), middle, self.sectionSize(at), middle)
                    for at in span
                ]
                whole = areas[0].united(areas[-1]).translated(0, -middle)
                painter.setFont(theme.font(bold=True))
                painter.setPen(theme.colour("text"))
                painter.drawText(whole, Qt.AlignmentFlag.AlignCenter, name)
                painter.setFont(theme.font(_SCALE))
                painter.setPen(theme.colour("muted"))
                for at, area in zip(span, areas, strict=True):
                    title = self._model.headerData(at, self.orientation())
                    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, title)
                painter.setPen(theme.colour("outline"))
                painter.drawLine(whole.left() + 5, middle - 1, whole.right() - 5, middle - 1)
            painter.setPen(theme.colour("line"))
            painter.drawLine(0, bottom, self.width(), bottom)

    def _groups(self) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for at, check_id in enumerate(self._model.columns):
            if check_id != INSPECTION:
                groups.setdefault(kind_of(check_id).group, []).append(at)
        return groups


class HostHeader(QHeaderView):
    """The hosts' names, which stay in sight if the checks scroll sideways."""

    def __init__(self, model: CheckModel, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self._model = model
        self._width = 0
        self.setAccessibleName("Hosts")
        self.setSectionsClickable(True)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setDefaultSectionSize(self.fontMetrics().height() + 16)

    def fit(self, room: int) -> None:
        measure = QFontMetrics(theme.font(bold=True)).horizontalAdvance
        names = sorted((host_label(row.host) for row in self._model.rows), key=len)
        widest = max((measure(name[: 2 * _LONGEST_NAME]) for name in names[-8:]), default=0)
        margins, digit = 2 * _PADDING + 2, measure("0")
        allowed = min(max(room - margins, digit * _SHORTEST_NAME), digit * _LONGEST_NAME)
        self._width = min(widest, allowed) + margins

    def sizeHint(self) -> QSize:
        return QSize(self._width, self.length())

    def paintSection(self, painter: QPainter, rect: QRect, logicalIndex: int) -> None:
        row = self._model.rows[logicalIndex]
        failed = bool(row.having(CheckOutcome.FAILED))
        painter.setPen(theme.colour("inset"))
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        painter.setFont(theme.font(bold=failed))
        painter.setPen(theme.colour("bad" if failed else "muted" if row.not_inspected else "text"))
        area = rect.adjusted(_PADDING, 0, -_PADDING, 0)
        name = painter.fontMetrics().elidedText(
            printable(host_label(row.host)), Qt.TextElideMode.ElideMiddle, area.width()
        )
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)
