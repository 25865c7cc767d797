"""Shows hosts against checks."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from bootmedic.core.model.check import INSPECTION, CheckOutcome
from bootmedic.core.model.check_table import HostChecks
from bootmedic.core.model.status import CHECK_OUTCOMES
from bootmedic.core.text import printable
from bootmedic.gui import theme
from bootmedic.gui.checks.headers import CheckHeader, HostHeader
from bootmedic.gui.checks.model import Cell, CheckModel
from bootmedic.gui.widgets import icons
from bootmedic.gui.widgets.table import Index

_ICON = 18
_LONGEST_REASON = 300


class CheckGrid(QTableView):
    """The table of checks. The chosen cell is chosen again if its row goes and comes back."""

    chosen = Signal()

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False, cornerButtonEnabled=False)
        self.setProperty("css_class", "grid")
        self.checks = CheckModel()
        self.checks.setParent(self)
        self.empty_text = ""
        self._wanted: tuple[str | None, str | None] | None = None  # a host and a check
        self._suggested: tuple[str | None, str] | None = None  # until the user chooses
        self._arranging = False
        self._titles, self._names = CheckHeader(self.checks, self), HostHeader(self.checks, self)
        self.setHorizontalHeader(self._titles)
        self.setVerticalHeader(self._names)
        self.setModel(self.checks)
        self.setItemDelegate(_Marks(self))
        self.setAccessibleName("Checks of each host")
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self._names.sectionPressed.connect(lambda at: self.select(self.checks.rows[at].host))
        self.checks.modelReset.connect(self._lay_out)
        self.selectionModel().currentChanged.connect(self._note_choice)
        self.pressed.connect(self._note_choice)

    @property
    def current(self) -> Cell | None:
        index = self.currentIndex()
        return self.checks.cell(index) if index.isValid() else None

    def show_rows(self, rows: Sequence[HostChecks], columns: Sequence[str]) -> None:
        self._arranging = True
        self.setAutoScroll(False)  # the user may have scrolled away from the chosen cell
        self.checks.set_table(rows, columns)
        self._go_to_wanted()
        self.setAutoScroll(True)
        self._arranging = False
        self.chosen.emit()

    def select(self, host: str | None, check_id: str | None = None) -> None:
        """Choose a host's check, or else its first failed one."""
        if (place := self.checks.place_of(host, check_id)).isValid():
            self.setCurrentIndex(place)
            self.scrollTo(place)
            self._note_choice(place)

    def keyboardSearch(self, search: str) -> None:
        """Go to the next host whose name begins with what is typed."""
        hosts = [row.host for row in self.checks.rows]
        at = self.currentIndex().row() + 1
        for host in hosts[at:] + hosts[:at]:
            if search and host and host.lower().startswith(search.lower()):
                self.select(host)
                return

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.checks.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colour("muted"))
                area = self.viewport().rect()
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.empty_text)

    def _lay_out(self) -> None:
        self.clearSpans()
        for row, columns in self.checks.reasons.items():
            if len(columns) > 1:
                self.setSpan(row, columns[0], 1, len(columns))
        self._fit()

    def _fit(self) -> None:
        """Shorten long names, and then turn the titles, before the checks scroll sideways."""
        room = self.contentsRect().width() - self.verticalScrollBar().sizeHint().width()
        self._titles.upright = self._names.least_width() + self._titles.needs(upright=False) > room
        self._names.fit(room - self._titles.needs(upright=self._titles.upright))
        self.updateGeometries()
        self._titles.fit(self.viewport().width())

    def _go_to_wanted(self) -> None:
        place = self.checks.place_of(*self._wanted) if self._wanted else QModelIndex()
        self.setCurrentIndex(place if place.isValid() else self.checks.first_place())
        if not self._wanted and (cell := self.current) and cell[:2] != self._suggested:
            self._suggested = cell[:2]
            self.scrollTo(self.currentIndex())

    def _note_choice(self, index: QModelIndex) -> None:
        if index.isValid() and not self._arranging:
            cell = self.checks.cell(index)
            self._wanted = cell.host, cell.id
            self.chosen.emit()


class _Marks(QStyledItemDelegate):
    def __init__(self, grid: CheckGrid) -> None:
        super().__init__(grid)
        self._checks = grid.checks

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, area = self._checks.cell(index), option.rect
        painter.save()
        painter.setPen(theme.colour("inset"))
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        _paint_ground(painter, cell, area, option.state)
        painter.setPen(theme.colour("muted"))
        if cell.check is None:
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "" if cell.is_blank else "–")
        elif cell.id == INSPECTION:
            words = area.adjusted(10, 0, -10, 0)
            reason = printable(cell.told[:_LONGEST_REASON])
            shown = option.fontMetrics.elidedText(
                reason, Qt.TextElideMode.ElideRight, words.width()
            )
            flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
            painter.drawText(words, flags, shown)
        else:
            status, mark = CHECK_OUTCOMES[cell.check.outcome], QRect(0, 0, _ICON, _ICON)
            mark.moveCenter(area.center())
            icons.paint(painter, mark, status.icon, status.colour)
        painter.restore()


def _paint_ground(painter: QPainter, cell: Cell, area: QRect, state: QStyle.StateFlag) -> None:
    if state & QStyle.StateFlag.State_Selected:
        focused = bool(state & QStyle.StateFlag.State_HasFocus)
        fill, line = "selected", QPen(theme.colour("accent"), 2 if focused else 1)
    elif cell.check and cell.check.outcome is CheckOutcome.FAILED:
        fill, line = "bad_wash", QPen(theme.colour("bad_line"), 1)
    else:
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(line)
    painter.setBrush(theme.colour(fill))
    painter.drawRoundedRect(QRectF(area).adjusted(2.5, 2.5, -2.5, -3.5), 6, 6)
