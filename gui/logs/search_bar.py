"""Searches the open log."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.logview.query import Query
from bootmedic.core.logview.reader import MOST_COUNTED, ShownLine, Stretch
from bootmedic.gui.background import Task
from bootmedic.gui.logs.viewer import LogViewer
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import restyle, row
from bootmedic.gui.widgets.text import label

_TYPING_MILLISECONDS = 200


def switch(text: str, toggled: Callable[[], object], icon: str, css_class: str = "quiet") -> Button:
    button = Button(text, toggled, icon, css_class)
    button.setCheckable(True)
    return button


class SearchBar(QWidget):
    """A search field with a count of matches. Finding the next never waits for the count."""

    said = Signal(str)

    def __init__(self, viewer: LogViewer) -> None:
        super().__init__()
        self._viewer = viewer
        self.finding, self.counting = Task(self, reads="The log"), Task(self, reads="The log")
        self._report = self.counting.reporter(self._show_progress)
        self._matches: list[int] = []
        self._counted = 0  # up to this offset
        self._current: int | None = None
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._search)
        self.field = QLineEdit(placeholderText="Find", maxLength=500, clearButtonEnabled=True)
        self.field.setAccessibleName("Find in the log")
        self.field.textChanged.connect(lambda: self._typing.start())
        self._case = switch("Match case", self._search, "match-case")
        self._regex = switch("Regular expression", self._search, "regex")
        self.status = label(css_class="muted", scale=0.92)
        self.status.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.status.setMinimumWidth(self.fontMetrics().horizontalAdvance("0,000 of 0,000+"))
        self.setLayout(
            row(
                (self.field, 1),
                4,
                self._case,
                self._regex,
                Button("Previous match (Shift+Enter)", self.previous, "up", "quiet"),
                Button("Next match (Enter)", self.next, "down", "quiet"),
                self.status,
                spacing=2,
            )
        )

    def begin(self) -> None:
        self.field.setFocus()
        self.field.selectAll()

    def next(self) -> None:
        self._find(backwards=False)

    def previous(self) -> None:
        self._find(backwards=True)

    def count_afresh(self) -> None:
        """Start the count again, for another log, filter or query."""
        self.finding.stop()
        self.counting.stop()
        self._matches, self._counted, self._current = [], 0, None
        self.count_new_lines()

    def count_new_lines(self) -> None:
        query, reader = self._viewer.emphasis.query, self._viewer.excerpt.reader
        if query and reader and not self.counting.busy and len(self._matches) <= MOST_COUNTED:
            counted, earlier = self._counted, self._matches

            def work(cancel: CancelToken) -> Stretch:
                def progress(found: list[int], reached: int) -> None:
                    self._report(cancel, (earlier + found, reached))

                return reader.count(query, reader.start_of(counted, cancel), cancel, progress)

            self.counting.start(work, partial(self._take_count, earlier))
        self._show_status()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._find(backwards=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif event.key() == Qt.Key.Key_Escape:
            self.field.clear()
            self._search()
            self._viewer.setFocus()
        else:
            event.ignore()

    def _search(self) -> None:
        self._typing.stop()
        text, query, problem = self.field.text(), None, ""
        try:
            if text:
                query = Query(
                    text, regex=self._regex.isChecked(), match_case=self._case.isChecked()
                )
        except UnusableInput as error:
            problem = str(error)
        self.said.emit(problem)
        self._viewer.set_query(query)
        self.count_afresh()
        self._find(backwards=False)

    def _find(self, *, backwards: bool) -> None:
        if self._typing.isActive():
            self._search()
            return
        excerpt, emphasis = self._viewer.excerpt, self._viewer.emphasis
        if not emphasis.query or not excerpt.reader:
            return
        origin = excerpt.top_offset
        if emphasis.caret and excerpt.shows(emphasis.caret.offset):
            line = excerpt.lines[excerpt.position_of(emphasis.caret.offset)]
            origin = line.end if line.offset == self._current and not backwards else line.offset
        find = partial(excerpt.reader.find, emphasis.query, origin, backwards=backwards)
        self.finding.start(find, self._found)

    def _found(self, line: ShownLine | None) -> None:
        self._current = line.offset if line else None
        if line:
            self._viewer.reveal(line)
        if not self.counting.busy:
            self._show_status()

    def _show_progress(self, progress: tuple[list[int], int]) -> None:
        self._matches, self._counted = progress
        self._show_status()

    def _take_count(self, earlier: list[int], found: Stretch) -> None:
        self._matches = [each for each in earlier if each < found.start]
        self._matches += [line.offset for line in found.lines]
        self._counted = found.end
        if found.end < self._viewer.excerpt.size and found.end > found.start:
            self.count_new_lines()
        else:
            self._show_status()

    def _show_status(self) -> None:
        matches, size = self._matches, self._viewer.excerpt.size
        total = f"{MOST_COUNTED:,}+" if len(matches) > MOST_COUNTED else f"{len(matches):,}"
        place = bisect_left(matches, self._current or 0)
        if not self._viewer.emphasis.query or not self._viewer.excerpt.reader:
            words = ""
        elif self.counting.busy and self._counted < size * 0.99:
            words = f"{total} so far, {self._counted / size:.0%}"
        elif matches[place : place + 1] == [self._current]:
            words = f"{place + 1:,} of {total}"
        else:
            words = {0: "No matches", 1: "1 line"}.get(len(matches), f"{total} lines")
        self.status.setText(words)
        restyle(self.status, "error" if words == "No matches" else "muted")
