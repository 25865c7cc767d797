"""Lays out the Checks page."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLayout, QSplitter

from bootmedic.core.bundle.report.words import moment
from bootmedic.core.model.check import Check, CheckOutcome
from bootmedic.core.model.check_table import CheckTable, why_no_checks
from bootmedic.core.model.snapshot import Diagnosis, Mode, Snapshot
from bootmedic.core.model.status import CHECK_OUTCOMES
from bootmedic.gui.checks.detail import CheckDetail
from bootmedic.gui.checks.grid import CheckGrid
from bootmedic.gui.dialogs.access import AccessDialogs
from bootmedic.gui.page import Page
from bootmedic.gui.session import Session
from bootmedic.gui.widgets import remembered
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import PAGE_MARGINS, STRETCH, add, column, frame, row
from bootmedic.gui.widgets.notice import Notice
from bootmedic.gui.widgets.text import Elided, Prose, label

_WHAT_THEY_ARE = (
    "The checks try DNS, the load balancer and the registry from each host, and look at its clock "
    "and its disk. They change nothing."
)


class ChecksPage(Page):
    """Hosts against the live checks, above the chosen check's command and output."""

    manual_page = "checks"

    def __init__(self, session: Session, access: AccessDialogs) -> None:
        super().__init__()
        self._session = session
        self._checks: tuple[Check, ...] = ()
        self._table = CheckTable(())
        self.grid = CheckGrid()
        self.grid.empty_text = "No check failed."
        self.detail = CheckDetail(lambda: session.check_again(self.current_host))
        self.only_failures = QCheckBox("Only hosts with failures")
        self._state, self._summary = Elided(css_class="muted"), Prose()
        self._again = Button("Check again", session.check_again, "refresh")
        self._connect = Button("Connect…", access.ask_to_connect)
        self._notice = Notice(self._connect)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=14)
        splitter.addWidget(self.grid)
        splitter.addWidget(self.detail)
        splitter.setSizes([540, 460])
        remembered.keep_split("checks-split", splitter)
        self._results = frame(column(row((self._summary, 1), _legend()), (splitter, 1), spacing=10))
        heading = row(
            label("Checks", scale=1.45, bold=True),
            6,
            (self._state, 1),
            self.only_failures,
            6,
            self._again,
        )
        layout = column(heading, 10, self._notice, spacing=0, margins=PAGE_MARGINS)
        add(layout, (self._results, 1000), STRETCH)
        self.setLayout(layout)
        self.grid.chosen.connect(self._show_detail)
        self.only_failures.toggled.connect(self._show_rows)

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        snapshot, any_checks = diagnosis.snapshot, bool(diagnosis.checks)
        if diagnosis.checks != self._checks:
            self._checks, self._table = diagnosis.checks, CheckTable(diagnosis.checks)
            self._summary.set(self._table.summary)
            self._show_rows()
        live = _is_live(snapshot)
        busy = live and (snapshot.checking or snapshot.awaiting_answers)
        recording = f"Recorded {moment(snapshot.taken_at)}: nothing here is live"
        self._state.set(recording if snapshot.recorded else "Checking…" if busy else "")
        self._again.setVisible(live)
        self._show_results(any_checks)
        if any_checks:
            self._notice.hide()
        else:
            self._say_why_none(snapshot, busy)

    def select(self, host: str, check_id: str | None = None) -> None:
        """Show a host's check, or else its first failed one."""
        if not self.grid.checks.place_of(host, check_id).isValid():
            self.only_failures.setChecked(False)
        self.grid.select(host, check_id)

    def take_focus(self) -> None:
        (self if self._results.isHidden() else self.grid).setFocus()

    @property
    def current_host(self) -> str | None:
        cell = self.grid.current  # which may be of a host that is only expected
        return cell.host if cell and cell.host in self._session.diagnosis.snapshot.rows else None

    def _show_detail(self) -> None:
        repeatable = _is_live(self._session.diagnosis.snapshot) and self.current_host is not None
        self.detail.show_cell(self.grid.current, repeatable=repeatable)

    def _show_results(self, shown: bool) -> None:
        """The page holds the focus while the table is away, and then gives it back."""
        if not shown and self._results.isAncestorOf(self.focusWidget() or self):
            self.setFocus()
        self.only_failures.setVisible(shown)
        self._results.setVisible(shown)
        if shown and self.window().focusWidget() is self:
            self.grid.setFocus()

    def _show_rows(self) -> None:
        rows = list(self._table.rows.values())
        if self.only_failures.isChecked():
            rows = [each for each in rows if each.having(CheckOutcome.FAILED)]
        self.grid.show_rows(rows, self._table.columns)

    def _say_why_none(self, snapshot: Snapshot, busy: bool) -> None:
        self._connect.setVisible(snapshot.mode is Mode.FILES_ONLY and not snapshot.recorded)
        if busy:
            self._notice.say("card", "Checking the hosts…", _WHAT_THEY_ARE)
        else:
            why = f"{why_no_checks(snapshot)}\n\n{_WHAT_THEY_ARE}"
            self._notice.say("card", "No live check was run", why)


def _is_live(snapshot: Snapshot) -> bool:
    return snapshot.mode is Mode.LIVE and not snapshot.recorded


def _legend() -> QLayout:
    legend = row(spacing=4)
    for status in CHECK_OUTCOMES.values():
        add(legend, 8, Glyph(status.icon, status.colour, 14), label(status.word, "muted", 0.92))
    add(legend, 8, label("–  Does not apply", "muted", 0.92))
    return legend
