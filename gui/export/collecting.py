"""Shows the export's second step."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar

from bootmedic.core.model.bundle import HostProgress, HostStage
from bootmedic.core.model.status import Status
from bootmedic.core.wording import size_label
from bootmedic.gui.export.step import Step
from bootmedic.gui.widgets.layout import column
from bootmedic.gui.widgets.table import Column, RecordTable
from bootmedic.gui.widgets.text import Prose

Row = tuple[str, HostProgress]

_REFRESH_MILLISECONDS = 200
_STAGES = {
    HostStage.WAITING: Status("status-unknown", "muted", "Waiting"),
    HostStage.COLLECTING: Status("status-busy", "accent", "Collecting…"),
    HostStage.WHOLE: Status("status-good", "good", "Collected"),
    HostStage.PARTIAL: Status("status-warning", "warn", "In part"),
    HostStage.FAILED: Status("status-bad", "bad", "Failed"),
}
_UNFINISHED = (HostStage.WAITING, HostStage.COLLECTING)
_COLUMNS: tuple[Column[Row], ...] = (
    Column("From", lambda row: row[0], 20),
    Column(
        "State", lambda row: _STAGES[row[1].stage].word, 14, status=lambda r: _STAGES[r[1].stage]
    ),
    Column(
        "Size",
        lambda row: size_label(row[1].size) if row[1].size else "",
        8,
        order=lambda row: row[1].size,
    ),
    Column("Detail", lambda row: row[1].detail, muted=True),
)


class CollectingStep(Step):
    """Shows how far the collection from each host has come."""

    title = "Collecting"

    def __init__(self) -> None:
        super().__init__()
        self._progress: Callable[[], Mapping[str, HostProgress]] = dict
        self._tally = Prose(css_class="muted")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Collected so far")
        self.table = RecordTable("Progress", _COLUMNS, lambda row: row[0], "Starting…")
        self._timer = QTimer(self, interval=_REFRESH_MILLISECONDS)
        self._timer.timeout.connect(self._refresh)
        self.setLayout(column(self._tally, self._bar, (self.table, 1), spacing=14))

    def watch(self, progress: Callable[[], Mapping[str, HostProgress]]) -> None:
        self._progress = progress
        self._bar.show()
        self._timer.start()
        self._refresh()

    def stop(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._refresh()
            self._bar.hide()

    def take_focus(self) -> bool:
        self.table.setFocus()
        return True

    def _refresh(self) -> None:
        rows = list(self._progress().items())
        self.table.records.set_records(rows)
        ended = sum(progress.stage not in _UNFINISHED for _, progress in rows)
        size = size_label(sum(progress.size for _, progress in rows))
        self._bar.setRange(0, len(rows) if 0 < ended < len(rows) else 0)
        self._bar.setValue(ended)
        so_far = f"{ended} of {len(rows)} finished, {size} so far. " if rows else ""
        self._tally.set(
            f"{so_far}Secrets are removed as the logs arrive, and a host that fails costs only its "
            "own part."
        )
