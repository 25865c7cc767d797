"""Shows what a bundle lacks."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from bootmedic.core.model.bundle import Missing
from bootmedic.core.model.status import Status
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import TOP, column, row
from bootmedic.gui.widgets.table import Column, RecordTable
from bootmedic.gui.widgets.text import Prose

_FAILED = Status("status-warning", "warn", "Not collected")
_CHOSEN = Status("status-removed", "muted", "On purpose")


def _status(missing: Missing) -> Status:
    return _CHOSEN if missing.by_choice else _FAILED


_COLUMNS: tuple[Column[Missing], ...] = (
    Column("State", lambda missing: _status(missing).word, 15, status=_status),
    Column("Host", lambda missing: missing.host or "", 14),
    Column("What", lambda missing: missing.what),
    Column("Why", lambda missing: missing.why, muted=True),
)


class MissingList(QWidget):
    """A table of the parts that were not collected, with the reason for each."""

    def __init__(self, collect_again: Callable[[], object]) -> None:
        super().__init__()
        self.table = RecordTable("What is missing", _COLUMNS, lambda m: m, "Nothing is missing.")
        self._whole_reason = Prose()
        again = Button("Collect again", collect_again, "refresh")
        self.setLayout(
            column((self.table, 1), row((self._whole_reason, 1), (again, TOP), spacing=16))
        )
        self.table.selectionModel().currentRowChanged.connect(self._explain)

    def show_missing(self, missing: Sequence[Missing]) -> None:
        self.table.records.set_records(sorted(missing, key=lambda each: each.by_choice))
        self._explain()

    def _explain(self) -> None:
        missing = self.table.current
        self._whole_reason.set(f"{missing.what}: {missing.why}" if missing else "")
