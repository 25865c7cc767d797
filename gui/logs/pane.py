"""Shows one open log."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIntValidator, QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QLineEdit, QStackedWidget, QWidget

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.logview.index import Extent, LineIndex
from bootmedic.core.logview.levels import Level
from bootmedic.core.logview.marks import Mark
from bootmedic.core.logview.opening import follow_log, open_log
from bootmedic.core.logview.outline import host_named
from bootmedic.core.logview.reader import LogReader
from bootmedic.core.model.logs import LogFile
from bootmedic.core.wording import size_label
from bootmedic.gui.background import Task
from bootmedic.gui.dialogs.access import AccessDialogs
from bootmedic.gui.logs.excerpt import Excerpt
from bootmedic.gui.logs.search_bar import SearchBar, switch
from bootmedic.gui.logs.viewer import LogViewer
from bootmedic.gui.session import Session
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import STRETCH, column, frame, restyle, row
from bootmedic.gui.widgets.text import Elided, label, quantity

_WATCH_SECONDS = 0.25
_FILTERS = {
    Level.DEBUG: "All levels",
    Level.INFO: "Without debug",
    Level.WARNING: "Warnings and errors",
    Level.ERROR: "Errors only",
}


class LogPane(QWidget):
    """The viewer with its controls and its status line."""

    def __init__(self, session: Session, access: AccessDialogs) -> None:
        super().__init__()
        self._session, self._access = session, access
        self.file: LogFile | None = None
        self.extent = Extent()
        self.viewer = LogViewer()
        self.search = SearchBar(self.viewer)
        self._excerpt = excerpt = self.viewer.excerpt
        self._watching = Task(self, reads="The log")
        self._streaming = Task(self, reads="The log")
        self._place: Callable[[Excerpt], object] = _to_start
        self._build()
        excerpt.changed.connect(self._show_state)
        self.viewer.said.connect(self._say)
        self.search.said.connect(partial(self._say, css_class="error"))
        self._watching.failed.connect(self._fail)
        self._streaming.failed.connect(self._stream_ended)
        reading = excerpt.going, excerpt.extending, self.search.finding, self.search.counting
        for task in (*reading, self.viewer.copying):
            task.failed.connect(self._fail)

    def open(self, file: LogFile, place: Callable[[Excerpt], object] | None = None) -> None:
        """Show a log. `place` moves to a line, and turns off any filter that could hide it."""
        if place:
            self.levels.setCurrentIndex(0)
        if self.file and self.file.id == file.id and self._watching.busy:
            if place:
                self._place = place
                place(self._excerpt)
            return
        self.show_nothing(f"Opening {file.title}…")
        self.file, self._place = file, place or _to_start
        self._title.set(file.title)
        opened = self._watching.reporter(self._opened)
        measured = self._watching.reporter(self._measured)
        case = self._session.case

        def watch(cancel: CancelToken) -> None:
            with closing(open_log(case, file.id, cancel)) as data:
                index, told = LineIndex(data), None
                opened(cancel, LogReader(data, index, case.redactor))
                while True:
                    if (extent := index.advance(cancel)) != told:
                        measured(cancel, told := extent)
                    if extent.complete:
                        cancel.sleep(_WATCH_SECONDS)

        self._watching.start(watch)

    def show_nothing(self, why: str) -> None:
        self._watching.stop()
        self._follow.setChecked(False)
        self._toggle_follow()
        self.file, self.extent = None, Extent()
        self.viewer.emphasis.anchor = self.viewer.emphasis.caret = None
        self._excerpt.read(None)
        self.search.count_afresh()
        self._title.set("")
        self._message.setText(why)
        self._retry.hide()
        self._say("")

    def set_marks(self, marks: Sequence[Mark]) -> None:
        self.viewer.emphasis.marks = {mark.line: mark for mark in reversed(marks)}
        self.viewer.viewport().update()

    def take_focus(self) -> None:
        (self.viewer if self._excerpt.lines else self._stack).setFocus()

    def _build(self) -> None:
        self._title = Elided(scale=1.05, bold=True)
        self._facts, self._note = label(css_class="muted", scale=0.92), Elided("", "muted", 0.92)
        self._note.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.levels = QComboBox()
        self.levels.setAccessibleName("Levels shown")
        self.levels.addItems(list(_FILTERS.values()))
        self.levels.currentIndexChanged.connect(self._filter)
        self._follow = switch("Follow", self._toggle_follow, "to-end", "")
        self._wrap: Button = switch(
            "Wrap long lines", lambda: self.viewer.set_wrapping(self._wrap.isChecked()), "wrap"
        )
        self._wrap.setChecked(True)
        self._line = QLineEdit(placeholderText="Go to line")
        self._line.setAccessibleName("Go to line")
        self._line.setValidator(QIntValidator(1, 2**31 - 1, self))
        self._line.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 10 + 20)
        self._line.returnPressed.connect(self._go_to_line)
        self._message = label(css_class="muted")
        self._message.setWordWrap(True)
        self._message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._retry = Button("Try again", self._reopen, "refresh")
        retry = row(STRETCH, self._retry, STRETCH)
        self._stack = QStackedWidget()
        self._stack.addWidget(frame(column(STRETCH, self._message, retry, STRETCH, margins=40)))
        self._stack.addWidget(self.viewer)
        self._controls = frame(
            column(
                row((self._title, 1), self.levels, self._follow),
                row((self.search, 1), self._line, self._wrap),
            )
        )
        card = frame(column(self._stack, margins=(1, 7, 2, 4)), "card")
        self.setLayout(column(self._controls, (card, 1), row(self._facts, (self._note, 1))))
        for keys, action in (
            (QKeySequence(QKeySequence.StandardKey.FindNext), self.search.next),
            (QKeySequence(QKeySequence.StandardKey.FindPrevious), self.search.previous),
            (QKeySequence("Ctrl+L"), self._line.setFocus),
        ):
            QShortcut(keys, self).activated.connect(action)

    def _opened(self, reader: LogReader) -> None:
        self._excerpt.read(replace(reader, least=Level(self.levels.currentIndex())))
        self._place(self._excerpt)
        self._measured(Extent(reader.index.extent.size))
        self.search.count_afresh()

    def _measured(self, extent: Extent) -> None:
        earlier, self.extent, excerpt = self.extent, extent, self._excerpt
        if extent.rewrites != earlier.rewrites:
            sticking = excerpt.sticking
            self.viewer.emphasis.anchor = self.viewer.emphasis.caret = None
            excerpt.read(excerpt.reader)
            (Excerpt.go_to_end if sticking else _to_start)(excerpt)
            self.search.count_afresh()
            self._say("The log was cut or replaced, and has been read again.")
        excerpt.take_extent(extent)
        if extent.size > earlier.size:
            self.search.count_new_lines()

    def _filter(self, position: int) -> None:
        excerpt, caret = self._excerpt, self.viewer.emphasis.caret
        if reader := excerpt.reader:
            sticking, offset = excerpt.sticking, excerpt.top_offset
            current = caret.offset if caret and excerpt.shows(caret.offset) else None
            excerpt.read(replace(reader, least=Level(position)))
            if sticking:
                excerpt.go_to_end()
            else:
                excerpt.go_to_offset(current or offset, reveal=current is not None)
            excerpt.take_extent(self.extent)
            self.search.count_afresh()

    def _go_to_line(self) -> None:
        self.levels.setCurrentIndex(0)
        self._excerpt.go_to_line(self.locale().toInt(self._line.text())[0])
        self._line.clear()
        self.viewer.setFocus()

    def _toggle_follow(self) -> None:
        self._streaming.stop()
        self._excerpt.following = False
        if self._follow.isChecked() and (file := self.file):
            self._follow.setChecked(False)  # until the user has agreed to a login
            host = host_named(self._session.diagnosis.snapshot, file.host) if file.live else None
            self._access.before_login([host] if host else [], partial(self._start_following, file))
        self._show_state()

    def _start_following(self, file: LogFile) -> None:
        if self.file is file:
            self._follow.setChecked(True)
            self._say("")
            self._excerpt.following = True
            self._excerpt.go_to_end()
            if file.live:
                follow = partial(follow_log, self._session.case, file.id)
                self._streaming.start(follow, self._stream_ended)

    def _stream_ended(self, error: BootmedicError | None) -> None:
        self._follow.setChecked(False)
        self._toggle_follow()
        self._say(str(error or "The host stopped sending. Follow again to reconnect."), "error")

    def _fail(self, error: BootmedicError) -> None:
        file = self.file
        self.show_nothing(str(error))
        self.file = file
        self._title.set(file.title if file else "")
        self._retry.show()

    def _reopen(self) -> None:
        if self.file:
            self.open(self.file, self._place)

    def _say(self, words: str, css_class: str = "muted") -> None:
        self._note.set(words)
        restyle(self._note, css_class)

    def _show_state(self) -> None:
        excerpt, had_focus = self._excerpt, self._stack.hasFocus()
        self._controls.setEnabled(excerpt.reader is not None)
        self._stack.setCurrentIndex(bool(excerpt.lines))
        if had_focus and excerpt.lines:
            self.viewer.setFocus()
        self._facts.setText(" · ".join(self._figures()) if excerpt.reader else "")
        if excerpt.reader and not excerpt.lines:
            if excerpt.going.busy or excerpt.extending.busy:
                self._message.setText("Reading…")
            elif excerpt.size:
                self._message.setText("No line of this log is that grave. Choose All levels.")
            else:
                self._message.setText("This log is empty.")

    def _figures(self) -> list[str]:
        extent, excerpt = self.extent, self._excerpt
        figures = [size_label(extent.size)]
        if extent.complete:
            figures.append(quantity(extent.lines, "line"))
        else:
            figures.append(f"numbering lines, {extent.indexed / extent.size:.0%}")
        if excerpt.following:
            figures.append("following" if excerpt.sticking else "paused: press End to catch up")
        return figures


def _to_start(excerpt: Excerpt) -> None:
    excerpt.go_to_offset(0)
