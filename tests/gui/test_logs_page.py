from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from bootmedic.core.collectors import inspection
from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.finding import Severity
from bootmedic.core.practice.scenarios import scenario_named

pytestmark = pytest.mark.slow

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
LINES = 5000
CAUSE = (
    "failed to fetch Cluster: error creating EC2 instance: VcpuLimitExceeded: You have requested "
    "more vCPU capacity than your current vCPU limit of 32 allows"
)


def logged(number, level="debug", message=None):
    stamp = f"2024-01-01T{10 + number // 3600}:{number // 60 % 60:02}:{number % 60:02}Z"
    return f'time="{stamp}" level={level} msg="{message or f"step {number}"}"\n'


class Logs:
    """The Logs page of an open case."""

    def __init__(self, user):
        self.user = user
        user.until(lambda: user.view.session.diagnosis.snapshot.logs)
        user.until(lambda: not user.view.session.diagnosis.snapshot.reading_logs)
        user.view.run_command("page-logs")
        self.page = user.view.page
        self.viewer = self.page.pane.viewer
        user.until(self.numbers)

    def numbers(self):
        return [line.number for line in self.viewer.shown_lines()]

    def text(self):
        return "\n".join(line.text for line in self.viewer.shown_lines())

    def current(self):
        caret, lines = self.viewer.emphasis.caret, self.viewer.shown_lines()
        return next((line.number for line in lines if caret and line.offset == caret.offset), None)

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.user.qtbot.keyClick(self.viewer, key, modifier)

    def jump(self, line):
        self.page.show_line(self.page.pane.file.id, line)
        self.user.until(lambda: self.current() == line)


@pytest.fixture
def path(tmp_path):
    lines = {number: logged(number) for number in range(1, LINES + 1)}
    lines[10] = logged(10, "info", "Creating infrastructure resources...")
    lines[100] = logged(100, "warning", "needle with token=swordfish9")
    lines[3000] = logged(3000, "info", "long " * 200 + "Needle")
    lines[4000] = logged(4000, "error", CAUSE)
    path = tmp_path / "install" / ".openshift_install.log"
    path.parent.mkdir()
    path.write_text("".join(lines.values()))
    return path


@pytest.fixture
def logs(user, home, path):
    return Logs(user.start(path.parent, offline=True))


def append(path, text):
    with path.open("a") as log:
        log.write(text)


@pytest.mark.quick
def test_it_opens_at_the_marked_evidence(user, logs):
    user.until(lambda: logs.current() == 4000)
    assert logs.viewer.emphasis.marks[4000].severity is Severity.CAUSE
    assert "Holds a cause" in logs.page.tree.currentItem().toolTip(0)
    user.sees("5,000 lines")


def test_the_keyboard_and_the_scroll_bar_reach_every_part(user, logs):
    logs.press(Key.Key_Home)
    user.until(lambda: logs.numbers()[0] == 1)
    user.until(lambda: logs.press(Key.Key_PageDown) or logs.numbers()[0] > 900)
    assert logs.numbers() == list(range(logs.numbers()[0], logs.numbers()[-1] + 1))
    assert len(logs.viewer.excerpt.lines) < 900
    logs.press(Key.Key_End)
    user.until(lambda: logs.numbers()[-1] == LINES)
    bar = logs.viewer.verticalScrollBar()
    bar.setSliderPosition(bar.maximum() // 2)
    user.until(lambda: 2400 < logs.numbers()[0] < 2600)
    user.fill("Go to line", "1234\r")
    user.until(lambda: logs.current() == 1234)


def test_search_counts_steps_and_scrolls_sideways(user, logs):
    logs.jump(1)
    user.click("Wrap long lines")
    user.fill("Find in the log", "needle")
    user.sees("1 of 2")
    user.until(lambda: logs.current() == 100)
    user.click("Next match")
    user.until(lambda: logs.current() == 3000)
    assert logs.viewer.horizontalScrollBar().value() > 800
    user.until(lambda: [(1044, 1050)] in logs.viewer.emphasis.spans.values())
    user.click("Match case")
    user.sees("1 of 1")
    user.fill("Find in the log", "swordfish")
    user.sees("No matches")
    user.click("Regular expression")
    user.fill("Find in the log", "(step")
    user.sees("That is no regular expression")


def test_the_level_filter_gives_way_to_evidence(user, logs):
    logs.page.pane.levels.setCurrentText("Warnings and errors")
    user.until(lambda: logs.numbers() == [100, 4000])
    logs.jump(7)
    assert logs.page.pane.levels.currentText() == "All levels"


def test_wrapping_shows_the_end_of_a_long_line(user, logs):
    logs.jump(3000)
    rows = [first for line, first in logs.viewer.excerpt.on_screen() if line.number == 3000]
    assert len(rows) > 5
    assert logs.viewer.horizontalScrollBar().maximum() == 0


def test_what_is_copied_is_redacted(user, logs):
    logs.jump(100)
    for _ in range(2):
        logs.press(Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    logs.press(Key.Key_C, CONTROL)
    expected = logged(100, "warning", "needle with token=[redacted]") + logged(101)
    user.until(lambda: QApplication.clipboard().text() == expected)


def test_a_double_click_selects_a_word(user, logs):
    logs.jump(1)
    place = QPoint(int(logs.viewer.grid.gutter + 10 * logs.viewer.grid.cell), 4)
    user.qtbot.mouseDClick(logs.viewer.viewport(), Qt.MouseButton.LeftButton, pos=place)
    logs.press(Key.Key_C, CONTROL)
    user.until(lambda: QApplication.clipboard().text() == "2024-01-01T10:00:01Z")


def test_follow_sticks_to_the_end_until_the_user_scrolls_away(user, logs, path):
    user.click("Follow")
    append(path, "half a")
    user.until(lambda: logs.text().endswith("half a"))
    append(path, " line\n" + "more\n" * 100)
    user.until(lambda: logs.numbers()[-1] == LINES + 101)
    logs.press(Key.Key_PageUp)
    user.sees("paused")
    before = logs.numbers()
    append(path, "unseen\n")
    user.sees("5,102 lines")
    assert logs.numbers() == before
    logs.jump(LINES + 1)
    assert "half a line\nmore" in logs.text()


def test_lines_on_screen_are_masked_once_later_ones_show_them_to_be_secret(user, logs, path):
    user.click("Follow")
    append(path, "data:\n  a: opensesame\n  b: letmein\n")
    user.until(lambda: logs.text().endswith("letmein"))
    append(path, "kind: Secret\n")
    user.until(lambda: logs.text().endswith("  a: [redacted]\n  b: [redacted]\nkind: Secret"))
    assert logs.numbers()[-1] == LINES + 4


def test_a_truncated_log_is_read_again(user, logs, path):
    user.sees("5,000 lines")
    path.write_text("")
    user.sees("This log is empty.")
    append(path, "afresh\n")
    user.until(lambda: logs.text() == "afresh")


def test_the_timeline_marks_the_finding_and_a_click_opens_the_line(user, logs):
    user.click("Timeline")
    table = logs.page.timeline.table
    user.until(lambda: user.rows(table, 2)[:3] == [("Milestone",), ("Warning",), ("Cause",)])
    assert "swordfish" not in table.as_text()
    place = table.visualRect(table.model().index(1, 3)).center()
    user.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=place)
    user.until(lambda: logs.viewer.isVisible() and logs.current() == 100)


def test_a_log_that_cannot_be_opened_says_why_and_can_be_tried_again(user, logs, monkeypatch):
    def refuse(*_):
        raise BootmedicError("It has gone.", "Check again.")

    log_id = logs.page.pane.file.id
    logs.page.show_line("no/such.log", 1)
    user.sees("no/such.log is not among")
    with monkeypatch.context() as patch:
        patch.setattr("bootmedic.gui.logs.pane.open_log", refuse)
        logs.page.show_line(log_id, 20)
        user.sees("It has gone. Check again.")
    user.click("Try again")
    user.until(lambda: logs.current() == 20)


def test_a_lost_connection_ends_following_and_keeps_the_lines(user, logs, monkeypatch):
    def drop(*_):
        raise BootmedicError("The connection was lost.")

    monkeypatch.setattr("bootmedic.gui.logs.pane.follow_log", drop)
    logs.page.pane.file = replace(logs.page.pane.file, live=True)
    user.click("Follow")
    user.sees("The connection was lost.")
    assert not logs.viewer.excerpt.following
    assert logs.numbers()


def test_logs_are_fetched_from_a_host_that_has_none_yet(user, home, monkeypatch):
    inspect = inspection.inspect

    def unless_master_2(context, host, *rest):
        skipped = host.name == "master-2" and context.only_host is None
        return () if skipped else inspect(context, host, *rest)

    monkeypatch.setattr(inspection, "inspect", unless_master_2)
    user.start().window.open_practice(scenario_named("healthy"))
    user.until(lambda: not user.view.session.diagnosis.snapshot.checking)
    page = Logs(user).page
    user.click("Fetch from a host")
    offer = page.fetch_menu.actions()[-1]
    host = offer.text()
    offer.trigger()
    page.fetch_menu.close()
    user.until(lambda: page.tree.findItems(host, Qt.MatchFlag.MatchExactly))
