"""Holds the table of checks for Qt's views."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt

from bootmedic.core.model.check import INSPECTION, Check, CheckOutcome
from bootmedic.core.model.check_table import HostChecks, host_label, kind_of, name_of
from bootmedic.core.model.status import CHECK_OUTCOMES, NOT_CHECKED
from bootmedic.core.text import printable
from bootmedic.gui.widgets.table import Index
from bootmedic.gui.widgets.text import tooltip

_REASON_COLUMNS = 6  # so many have room for the reason why a host was not inspected
_ROOT = QModelIndex()
_DISPLAY, _TOOLTIP, _SPOKEN = (
    int(role)
    for role in (
        Qt.ItemDataRole.DisplayRole,
        Qt.ItemDataRole.ToolTipRole,
        Qt.ItemDataRole.AccessibleTextRole,
    )
)


class Cell(NamedTuple):
    """One place in the table."""

    host: str | None
    id: str
    check: Check | None  # None where it does not apply

    @property
    def is_blank(self) -> bool:
        return self.id == INSPECTION and self.check is None

    @property
    def word(self) -> str:
        if self.check is None:
            return "Does not apply"
        return (NOT_CHECKED if self.id == INSPECTION else CHECK_OUTCOMES[self.check.outcome]).word

    @property
    def told(self) -> str:
        return f"{self.word}: {self.check.detail}" if self.check else self.word

    @property
    def title(self) -> str:
        host = host_label(self.host)
        return host if self.id == INSPECTION else f"{host}  ·  {name_of(self.id)}"


class CheckModel(QAbstractTableModel):
    """Hosts against checks.

    Why a host was not inspected lies across the columns that it lacks. Where those are too few,
    there is a last column for that alone.
    """

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[HostChecks] = ()
        self.columns: Sequence[str] = ()
        self.reasons: dict[int, range] = {}  # the columns that each lies across, by row

    def set_table(self, rows: Sequence[HostChecks], columns: Sequence[str]) -> None:
        reasons = _gaps(rows, columns)
        if any(len(gap) < _REASON_COLUMNS for gap in reasons.values()):
            columns = [*columns, INSPECTION]
            reasons = _gaps(rows, columns, at_the_end=True)
        hosts, before = [row.host for row in rows], [row.host for row in self.rows]
        if (hosts, columns, reasons) != (before, self.columns, self.reasons):
            self.beginResetModel()
            self.rows, self.columns, self.reasons = rows, columns, reasons
            self.endResetModel()
        elif rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(columns) - 1))

    def cell(self, index: Index) -> Cell:
        row, check_id = self.rows[index.row()], self.columns[index.column()]
        if index.column() in self.reasons.get(index.row(), ()):
            return Cell(row.host, INSPECTION, row.not_inspected)
        return Cell(row.host, check_id, row.checks.get(check_id))

    def place_of(self, host: str | None, check_id: str | None) -> QModelIndex:
        """Find a host's check, or else its most telling one. An unknown host has no place."""
        hosts = [row.host for row in self.rows]
        if host not in hosts:
            return QModelIndex()
        at = hosts.index(host)
        if check_id == INSPECTION and at in self.reasons:
            return self.index(at, self.reasons[at][0])
        if check_id is None or check_id == INSPECTION or check_id not in self.columns:
            return self.index(at, self._telling(at))
        column, reason = self.columns.index(check_id), self.reasons.get(at, range(0))
        return self.index(at, reason[0] if column in reason else column)

    def first_place(self) -> QModelIndex:
        """Find the first failed check, or else the first host's most telling one."""
        failing = (row for row in self.rows if row.having(CheckOutcome.FAILED))
        row = next(failing, self.rows[0] if self.rows else None)
        return self.place_of(row.host, None) if row else QModelIndex()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        blank = index.isValid() and self.cell(index).is_blank
        return Qt.ItemFlag.NoItemFlags if blank else super().flags(index)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        if role not in (_DISPLAY, _TOOLTIP, _SPOKEN):
            return None
        if not 0 <= section < len(self.columns if across else self.rows):
            return None
        if not across:
            name = printable(host_label(self.rows[section].host))
            return tooltip(name) if role == _TOOLTIP else name
        if (check_id := self.columns[section]) == INSPECTION:
            return ""
        if role == _TOOLTIP:
            return tooltip(kind_of(check_id).question)
        return printable(kind_of(check_id).title if role == _DISPLAY else name_of(check_id))

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP, _SPOKEN) or not index.isValid():
            return None
        if (cell := self.cell(index)).is_blank:
            return None
        if role == _DISPLAY:
            return cell.word
        return tooltip(cell.told) if role == _TOOLTIP else printable(f"{cell.title}. {cell.told}")

    def _telling(self, at: int) -> int:
        """Return the column of a row's first failure, or else of whatever is not known."""

        def having(outcome: CheckOutcome) -> list[int]:
            return sorted(self.columns.index(check.id) for check in self.rows[at].having(outcome))

        failed, reason = having(CheckOutcome.FAILED), self.reasons.get(at, ())
        return (failed or reason or having(CheckOutcome.UNKNOWN) or having(CheckOutcome.PASSED))[0]


def _gaps(
    rows: Sequence[HostChecks], columns: Sequence[str], *, at_the_end: bool = False
) -> dict[int, range]:
    """For each host that was not inspected, return the longest or last run of columns it lacks."""

    def gap(row: HostChecks) -> range:
        if not row.checks:
            return range(len(columns))
        grouped = groupby(range(len(columns)), lambda at: columns[at] in row.checks)
        runs = [list(run) for filled, run in grouped if not filled]
        run = runs[-1] if at_the_end else max(runs, key=len, default=[])
        return range(run[0], run[-1] + 1) if run else range(0)

    return {at: gap(row) for at, row in enumerate(rows) if row.not_inspected}
