"""Holds the table of checks for Qt's views."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt

from bootmedic.core.model.check import INSPECTION, Check, CheckOutcome
from bootmedic.core.model.check_table import HostChecks, host_label, kind_of, name_of
from bootmedic.core.model.status import CHECK_OUTCOMES, NOT_CHECKED
from bootmedic.core.text import printable
from bootmedic.gui.widgets.table import Index
from bootmedic.gui.widgets.text import tooltip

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
    def word(self) -> str:
        if self.check is None:
            return "Does not apply"
        return (NOT_CHECKED if self.id == INSPECTION else CHECK_OUTCOMES[self.check.outcome]).word

    @property
    def title(self) -> str:
        host = host_label(self.host)
        return host if self.id == INSPECTION else f"{host}  ·  {name_of(self.id)}"


class CheckModel(QAbstractTableModel):
    """Hosts against checks. A host that was not inspected has the same cell in every column."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[HostChecks] = ()
        self.columns: Sequence[str] = ()

    def set_table(self, rows: Sequence[HostChecks], columns: Sequence[str]) -> None:
        columns = columns or [INSPECTION]
        if columns != self.columns or _shape(rows) != _shape(self.rows):
            self.beginResetModel()
            self.rows, self.columns = rows, columns
            self.endResetModel()
        elif rows:
            self.rows = rows
            self.dataChanged.emit(self.index(0, 0), self.index(len(rows) - 1, len(columns) - 1))

    def cell(self, index: Index) -> Cell:
        row = self.rows[index.row()]
        check_id = INSPECTION if row.not_inspected else self.columns[index.column()]
        return Cell(row.host, check_id, row.checks.get(check_id))

    def place_of(self, host: str | None, check_id: str | None) -> QModelIndex:
        """Find a host's check, or else its most telling one. An unknown host has no place."""
        for position, row in enumerate(self.rows):
            if row.host == host:
                named = check_id in self.columns and not row.not_inspected
                return self.index(
                    position, self.columns.index(check_id) if named else self._telling(row)
                )
        return QModelIndex()

    def first_place(self) -> QModelIndex:
        """Find the first failed check, or else the first host's most telling one."""
        failing = (row for row in self.rows if row.having(CheckOutcome.FAILED))
        row = next(failing, self.rows[0] if self.rows else None)
        return self.place_of(row.host, None) if row else QModelIndex()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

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
        cell = self.cell(index)
        if role == _DISPLAY:
            return cell.word
        told = f"{cell.word}: {cell.check.detail}" if cell.check else cell.word
        return tooltip(told) if role == _TOOLTIP else printable(f"{cell.title}. {told}")

    def _telling(self, row: HostChecks) -> int:
        for outcome in (CheckOutcome.FAILED, CheckOutcome.UNKNOWN, CheckOutcome.PASSED):
            ids = {check.id for check in row.having(outcome)}
            if places := [at for at, check_id in enumerate(self.columns) if check_id in ids]:
                return places[0]
        return 0


def _shape(rows: Sequence[HostChecks]) -> list[tuple[str | None, bool]]:
    return [(row.host, row.not_inspected is None) for row in rows]
