"""Lays out the History page."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter

from bootmedic.core.model.history import Login
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.gui import background
from bootmedic.gui.fixes.controller import FixController
from bootmedic.gui.history.fixes import FixList
from bootmedic.gui.page import Page
from bootmedic.gui.session import Session
from bootmedic.gui.widgets.buttons import CopyButton
from bootmedic.gui.widgets.layout import PAGE_MARGINS, STRETCH, column, frame, row
from bootmedic.gui.widgets.table import Column, FilterBox, RecordTable
from bootmedic.gui.widgets.text import Prose, label, section

COLUMNS: tuple[Column[Login], ...] = (
    Column("When", lambda login: f"{login.time.astimezone():%Y-%m-%d %H:%M:%S}", 18),
    Column("Host", lambda login: f"{login.user}@{login.host}", 19),
    Column("Why", lambda login: login.purpose.capitalize(), 14),
    Column("Route", lambda login: login.route_label, 20),
    Column("Key", lambda login: login.proof, muted=True),
)
_ABOUT = (
    "Every login that bootmedic made from this computer. The cluster's own `ssh: accessed` mark "
    "is unreliable: its absence proves nothing. Reading a banner is no login."
)


class HistoryPage(Page):
    """Lists every fix and every login that bootmedic made to this cluster."""

    manual_page = "fixes"

    def __init__(self, session: Session, controller: FixController) -> None:
        super().__init__()
        self._case_fixes = session.case.fixes
        self.fixes = FixList(controller)
        self._history = session.case.history
        self._recorded = session.diagnosis.snapshot.recorded
        self._read_at = -1
        self.table = RecordTable("Logins", COLUMNS, lambda login: login, "No login has been made.")
        self.filter = FilterBox(self.table)
        self._tally = label(css_class="muted")
        copy = CopyButton("the list", self.table.as_text)
        heading = row(section("Logins"), 2, self._tally, STRETCH, self.filter, copy)
        self._halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=14)
        self._halves.addWidget(self.fixes)
        self._halves.addWidget(frame(column(heading, Prose(_ABOUT, "muted"), (self.table, 1))))
        self._has_fixes: bool | None = None
        title = label("History", scale=1.45, bold=True)
        self.setLayout(column(title, (self._halves, 1), spacing=12, margins=PAGE_MARGINS))

    def showEvent(self, event: QShowEvent) -> None:
        # Another bootmedic may have added to either.
        self._read()
        if not self._recorded:
            background.run(self, self._case_fixes.reread)

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        runs = diagnosis.snapshot.fixes
        self.fixes.show_runs(runs, recorded=self._recorded, read_only=self._case_fixes.read_only)
        if self._has_fixes != bool(runs):
            self._has_fixes = bool(runs)
            self._halves.setSizes([5300, 4700] if runs else [1400, 8600])
        if self._read_at != self._history.made:
            self._read()

    def find_text(self) -> bool:
        return self.filter.begin()

    def _read(self) -> None:
        self._read_at = self._history.made
        background.run(self, self._history.read, self._show)

    def _show(self, logins: list[Login]) -> None:
        if len(logins) >= self.table.records.total:  # else an older read came late
            self.table.records.set_records(logins)
            self._tally.setText(str(len(logins) or ""))
