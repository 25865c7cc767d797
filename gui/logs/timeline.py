"""Shows every host's notable lines and the findings, in the order of time."""

from contextlib import closing
from datetime import UTC

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.logview import timeline
from bootmedic.core.logview.levels import Level
from bootmedic.core.logview.opening import open_log
from bootmedic.core.logview.timeline import Event, LogEvents
from bootmedic.core.model.logs import LogFile
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.core.model.status import SEVERITIES, Status
from bootmedic.core.wording import count, listing, size_label
from bootmedic.gui.background import Task
from bootmedic.gui.session import Session
from bootmedic.gui.widgets.buttons import CopyButton
from bootmedic.gui.widgets.layout import column, row
from bootmedic.gui.widgets.table import Column, FilterBox, RecordTable
from bootmedic.gui.widgets.text import Prose

_REDRAW_MILLISECONDS = 300
_LEVELS = {
    Level.INFO: Status("next", "accent", "Milestone"),
    Level.WARNING: Status("level-warning", "muted", "Warning"),
    Level.ERROR: Status("level-error", "text", "Error"),
}


def _status(event: Event) -> Status:
    return SEVERITIES[event.severity] if event.severity else _LEVELS[event.level]


COLUMNS: tuple[Column[Event], ...] = (
    Column(
        "Time (UTC)", lambda e: f"{e.time.astimezone(UTC):%Y-%m-%d %H:%M:%S}", 18, lambda e: e.time
    ),
    Column("Log", lambda e: e.file.title, 20, muted=True),
    Column("Kind", lambda e: _status(e).word, 11, status=_status),
    Column("What happened", lambda e: e.text),
    Column(
        "Times", lambda e: f"×{e.count:,}" if e.count > 1 else "", 6, lambda e: e.count, muted=True
    ),
)


class TimelineView(QWidget):
    """A table of events. It reads logs only while it is shown, and again only if they change."""

    chosen = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._case, self._diagnosis = session.case, session.diagnosis
        self._files: list[LogFile] = []
        self._read: dict[str, LogEvents] = {}
        self._unreadable: set[LogFile] = set()
        self._reading = Task(self, reads="The log")
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MILLISECONDS)
        self._redraw.timeout.connect(self._draw)
        self.table = RecordTable("Events", COLUMNS, _identity, "")
        self.table.clicked.connect(self._choose)
        self.table.activated.connect(self._choose)
        self.filter = FilterBox(self.table)
        self._about = Prose("", "muted", 0.92)
        copy = CopyButton("the timeline", self.table.as_text)
        self.setLayout(column(row((self._about, 1), 12, self.filter, copy), (self.table, 1)))

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        earlier, self._diagnosis = self._diagnosis, diagnosis
        files = timeline.worth_reading(diagnosis.snapshot.logs)
        if files != self._files or diagnosis.findings != earlier.findings or not files:
            self._files = files
            self._draw_soon()
        if not self._reading.busy:
            self._read_next()

    def pause(self) -> None:
        self._reading.stop()

    @property
    def _wanted(self) -> list[LogFile]:
        return [file for file in self._files[: timeline.MOST_LOGS] if file not in self._unreadable]

    def _read_next(self) -> None:
        """Read the next stale log. Unread ones go first, so a growing one cannot starve them."""
        read = self._read
        stale = [f for f in self._wanted if f.id not in read or read[f.id].file != f]
        if not stale:
            return
        file, case = min(stale, key=lambda file: file.id in read), self._case
        now = self._diagnosis.snapshot.taken_at

        def work(cancel: CancelToken) -> LogEvents | None:
            try:
                with closing(open_log(case, file.id, cancel)) as data:
                    return timeline.events_of(file, data, case.redactor, now, cancel)
            except (BootmedicError, OSError):
                return None

        def done(events: LogEvents | None) -> None:
            if events:
                self._read[file.id] = events
            else:
                self._unreadable.add(file)
            self._draw_soon()
            self._read_next()

        self._reading.start(work, done)

    def _draw_soon(self) -> None:
        if not self._redraw.isActive():
            self._redraw.start(_REDRAW_MILLISECONDS if self.table.records.total else 0)

    def _draw(self) -> None:
        logs = [self._read[file.id] for file in self._wanted if file.id in self._read]
        findings, untimed = timeline.findings_in_time(self._diagnosis)
        events, left_out = timeline.merged(findings, logs)
        waiting = len(self._wanted) - len(logs)
        self.table.empty_text = (
            "Reading the logs…"
            if waiting or self._diagnosis.snapshot.reading_logs
            else "No log has a milestone, warning or error with a time stamp."
        )
        scrolled = self.table.verticalScrollBar().value()
        self.table.records.set_records(events)
        self.table.verticalScrollBar().setValue(scrolled)
        self.table.viewport().update()
        untimed += [
            f"{count(log.untimed, 'line')} of {log.file.title}" for log in logs if log.untimed
        ]
        partly = [log.file.title for log in logs if log.partial]
        unreadable = [file.title for file in self._files if file in self._unreadable]
        beyond = len(self._files) - timeline.MOST_LOGS
        sentences = (
            f"{count(len(events), 'event')} from {count(len(logs), 'log')}, each by its host's "
            "clock, with repeats folded into the first.",
            waiting and f"Reading {waiting} more…",
            untimed and f"No time stamp, so not shown: {listing(untimed, 3)}.",
            partly
            and f"Limited to the last {size_label(timeline.LAST_BYTES)} and "
            f"{timeline.MOST_OF_A_LOG} events of a kind: {listing(partly, 3)}.",
            left_out and f"{count(left_out, 'lesser event')} left out.",
            beyond > 0 and f"{count(beyond, 'further log')} not read.",
            unreadable and f"Could not be read: {listing(unreadable, 3)}.",
        )
        self._about.set(" ".join(each for each in sentences if each and isinstance(each, str)))

    def _choose(self) -> None:
        if event := self.table.current:
            self.chosen.emit(event)


def _identity(event: Event) -> object:
    return event.file.id, event.offset, event.line, event.text
