"""Draws the headings of the table of checks."""

from math import ceil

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
_NARROWEST = 27
_ROOMY = 64  # beside a column of reasons, which takes the rest
_REASON = 180
_SHORTEST_NAME, _LONGEST_NAME = 12, 28  # the characters that a long name is cut to


class CheckHeader(QHeaderView):
    """Two lines of headings: the groups, and beneath each its checks."""

    def __init__(self, model: CheckModel, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._model = model
        self.upright = False  # whether the titles are turned, to make the columns narrow
        self.setAccessibleName("Checks")
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setMinimumSectionSize(_NARROWEST)

    def needs(self, *, upright: bool) -> int:
        return sum(self._least_widths(upright))

    def fit(self, room: int) -> None:
        """Give each column what its headings need, and an equal share of the rest."""
        widths = self._least_widths(self.upright)
        share, odd = divmod(max(room - sum(widths), 0), len(widths) or 1)
        widths = [width + share + (at < odd) for at, width in enumerate(widths)]
        if INSPECTION in self._model.columns and share > _ROOMY - _NARROWEST:
            spare = share - (_ROOMY - _NARROWEST)
            widths = [
                *(width - spare for width in widths[:-1]),
                widths[-1] + spare * (len(widths) - 1),
            ]
        for at, width in enumerate(widths):
            self.resizeSection(at, width)

    def sizeHint(self) -> QSize:
        if not self._groups():
            return QSize(self.length(), 0)
        titles = max(self._title_widths()) + 2 if self.upright else self._line_height()
        return QSize(self.length(), self._line_height() + titles)

    def paintEvent(self, event: QPaintEvent) -> None:
        rule, bottom = self._line_height(), self.height() - 1
        with QPainter(self.viewport()) as painter:
            for name, span in self._groups().items():
                areas = [
                    QRect(
                        self.sectionViewportPosition(at), rule, self.sectionSize(at), bottom - rule
                    )
                    for at in span
                ]
                whole = QRect(areas[0].left(), 0, sum(area.width() for area in areas), rule)
                painter.setFont(theme.font(bold=True))
                painter.setPen(theme.colour("text"))
                painter.drawText(whole, Qt.AlignmentFlag.AlignCenter, name)
                painter.setFont(theme.font(_SCALE))
                painter.setPen(theme.colour("muted"))
                for at, area in zip(span, areas, strict=True):
                    self._paint_title(painter, area, self._model.headerData(at, self.orientation()))
                painter.setPen(theme.colour("outline"))
                painter.drawLine(whole.left() + 5, rule - 1, whole.right() - 5, rule - 1)
            painter.setPen(theme.colour("line"))
            painter.drawLine(0, bottom, self.width(), bottom)

    def _paint_title(self, painter: QPainter, area: QRect, title: str) -> None:
        if not self.upright:
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, title)
            return
        painter.save()
        painter.translate(area.bottomLeft())
        painter.rotate(-90)
        turned = QRect(_PADDING // 2, 0, area.height(), area.width())
        painter.drawText(turned, Qt.AlignmentFlag.AlignVCenter, title)
        painter.restore()

    def _line_height(self) -> int:
        return self.fontMetrics().height() + 11

    def _title_widths(self) -> list[int]:
        measure = QFontMetrics(theme.font(_SCALE)).horizontalAdvance
        titles = (
            self._model.headerData(at, self.orientation()) for at in range(len(self._model.columns))
        )
        return [measure(title) + _PADDING for title in titles]

    def _least_widths(self, upright: bool) -> list[int]:
        widths = [_NARROWEST if upright else max(each, _NARROWEST) for each in self._title_widths()]
        measure = QFontMetrics(theme.font(bold=True)).horizontalAdvance
        for name, span in self._groups().items():
            short = max(measure(name) + _PADDING - sum(widths[at] for at in span), 0)
            for at in span:
                widths[at] += ceil(short / len(span))
        return [*widths[:-1], _REASON] if INSPECTION in self._model.columns else widths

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

    def least_width(self) -> int:
        return self._width_in(0)

    def fit(self, room: int) -> None:
        self._width = self._width_in(room)

    def sizeHint(self) -> QSize:
        return QSize(self._width, self.length())

    def paintSection(self, painter: QPainter, rect: QRect, logicalIndex: int) -> None:
        row = self._model.rows[logicalIndex]
        failed = bool(row.having(CheckOutcome.FAILED))
        painter.setPen(theme.colour("inset"))
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        painter.setFont(theme.font(bold=failed))
        painter.setPen(theme.colour("bad" if failed else "text" if row.checks else "muted"))
        area = rect.adjusted(_PADDING, 0, -_PADDING, 0)
        name = painter.fontMetrics().elidedText(
            printable(host_label(row.host)), Qt.TextElideMode.ElideMiddle, area.width()
        )
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)

    def _width_in(self, room: int) -> int:
        measure = QFontMetrics(theme.font(bold=True)).horizontalAdvance
        names = sorted((host_label(row.host) for row in self._model.rows), key=len)
        widest = max((measure(name[: 2 * _LONGEST_NAME]) for name in names[-8:]), default=0)
        margins, digit = 2 * _PADDING + 2, measure("0")
        allowed = min(max(room - margins, digit * _SHORTEST_NAME), digit * _LONGEST_NAME)
        return min(widest, allowed) + margins
