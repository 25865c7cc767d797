"""The Checks page, and what the Hosts page says of the checks."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QPushButton

from bootmedic.core.model.bundle import Depth, Request
from bootmedic.core.model.check import CHECK_KINDS
from bootmedic.core.model.snapshot import Mode
from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.gui.case.view import CaseView
from tests.core.bundle.report_cases import crowded, practised
from tests.core.export.test_own_files import Sent
from tests.gui.test_desktop import nameless
from tests.gui.test_hostile_text import Walker
from tests.stress.hostile import TEXT
from tests.support.checks import FULL_DISK, NO_PING, TOO_MANY, not_inspected, passed, with_checks
from tests.support.cluster_files import ClusterFiles

pytestmark = pytest.mark.slow
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def path(home):
    files = ClusterFiles(home / "clusters/demo", SshKeyPair.generate().public)
    files.machine("bootstrap", "203.0.113.10")
    files.machine("master-0", "192.0.2.20")
    return files.path


@pytest.fixture
def show(user, path, monkeypatch):
    """Opens a case that checks nothing itself. Call the result to give it a diagnosis."""
    monkeypatch.setattr(CaseView, "begin", lambda self: None)
    monkeypatch.setattr("bootmedic.core.case.runner.CaseRunner._publish", lambda self: None)
    session = user.start(path, offline=True).view.session

    def show(diagnosis):
        session.diagnosis = diagnosis
        session.diagnosed.emit(diagnosis)
        user.qtbot.wait(1)

    show(with_checks(practised("healthy"), FULL_DISK, NO_PING, not_inspected("master-0")))
    user.click("Checks")
    return show


def chosen(user):
    cell = user.view.checks.grid.current
    return cell.host, cell.id


def click_on(user, host, check_id):
    grid = user.view.checks.grid
    place = grid.visualRect(grid.checks.place_of(host, check_id)).center()
    user.qtbot.mouseClick(grid.viewport(), LEFT, pos=place)


def test_it_opens_on_the_first_failure_and_any_cell_is_a_click_or_a_key_away(
    user, show, qtmodeltester
):
    grid = user.view.checks.grid
    for words in ("1 check failed, on master-1.", "Is there room on the disk?", FULL_DISK.detail):
        assert words in user.text()
    for name, text in (("command", FULL_DISK.command), ("output", FULL_DISK.output)):
        user.click(f"Copy the {name}")
        assert QApplication.clipboard().text() == text
    spoken = grid.currentIndex().data(Qt.ItemDataRole.AccessibleTextRole)
    assert "master-1" in spoken and f"Disk. Failed: {FULL_DISK.detail}" in spoken
    assert nameless(user.window) == set()

    click_on(user, "master-2", "mtu")
    assert f"Unknown: {NO_PING.detail}" in user.text()
    user.qtbot.keyClick(grid, Qt.Key.Key_Left)
    assert user.view.checks.detail.command.text == "try node-ports"
    user.qtbot.keyClick(grid, Qt.Key.Key_Up)
    user.qtbot.keyClick(grid, Qt.Key.Key_Up)
    assert f"Not checked: {TOO_MANY}" in user.text()
    assert grid.columnSpan(2, 0) == grid.checks.columnCount()
    click_on(user, "bootstrap", "etcd-disk")
    assert "This check does not apply to this host." in user.text()
    user.qtbot.keyClicks(grid, "mm")
    assert chosen(user) == ("master-1", "disk")
    names = grid.verticalHeader()
    place = QPoint(20, names.sectionViewportPosition(4) + 5)
    user.qtbot.mouseClick(names.viewport(), LEFT, pos=place)
    assert chosen(user) == ("master-2", "mtu")
    qtmodeltester.check(grid.checks)


def test_the_choice_the_scrolling_and_the_focus_outlast_a_refresh(user, show):
    many, grid = with_checks(crowded(practised("healthy")), FULL_DISK), user.view.checks.grid
    show(many)
    click_on(user, "master-2", "clock")
    grid.verticalScrollBar().setValue(200)

    show(with_checks(many, not_inspected("master-2")))
    assert (chosen(user), grid.verticalScrollBar().value()) == (("master-2", "inspection"), 200)
    show(replace(many, checks=()))
    show(with_checks(many, replace(FULL_DISK, id="clock", host="master-2", detail="an hour off")))

    assert chosen(user) == ("master-2", "clock") and "Failed: an hour off" in user.text()
    assert user.window.focusWidget() is grid


def test_long_names_and_the_titles_give_way_before_the_checks_scroll_sideways(user, show):
    many = with_checks(crowded(practised("healthy")), FULL_DISK)
    suffix = ".us-east-2.compute.internal.example.com"
    show(replace(many, checks=tuple(replace(c, host=f"{c.host}{suffix}") for c in many.checks)))

    grid = user.view.checks.grid
    assert grid.horizontalScrollBar().maximum() == 0 and grid.horizontalHeader().upright

    show(replace(many, checks=tuple(c for c in many.checks if c.id.startswith("dns"))))
    assert grid.horizontalScrollBar().maximum() == 0 and not grid.horizontalHeader().upright


@pytest.mark.parametrize("others", [(), tuple(CHECK_KINDS)])
def test_a_host_that_was_not_inspected_keeps_the_checks_made_from_elsewhere(user, show, others):
    grid, healthy = user.view.checks.grid, practised("healthy")
    absent = replace(FULL_DISK, id="registered", detail="It never registered.")
    theirs = (passed(check_id, "master-0") for check_id in others)
    show(replace(healthy, checks=(*theirs, not_inspected("master-1"), absent)))
    assert "Failed: It never registered." in user.text() and "1 host was not" in user.text()

    click_on(user, "master-1", "inspection")

    assert f"Not checked: {TOO_MANY}" in user.text()
    assert grid.visualRect(grid.currentIndex()).width() > grid.viewport().width() / 2


def test_the_filter_leaves_the_hosts_with_failures(user, show):
    page = user.view.checks
    page.only_failures.click()
    assert [row.host for row in page.grid.checks.rows] == ["master-1"]

    show(with_checks(practised("healthy")))
    assert not page.grid.checks.rows and not page.detail.isVisible()

    user.view.show_check("master-2")
    assert page.current_host == "master-2" and not page.only_failures.isChecked()


def test_all_hosts_or_one_are_checked_again(user, show, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "bootmedic.core.case.runner.CaseRunner.check_again", lambda _, host: asked.append(host)
    )

    user.click("Check this host")
    user.click("Check again")
    click_on(user, None, "dns-api")

    assert asked == ["master-1", None] and not user.matching(QPushButton, "Check this host")


def test_without_checks_it_says_why_and_how_to_get_them(user, show):
    healthy = replace(practised("healthy"), checks=())
    for changes, words in (
        ({"mode": Mode.OFFLINE}, "opened with --offline"),
        ({"mode": Mode.ARCHIVE}, "open the install directory"),
        ({"mode": Mode.ARCHIVE, "recorded": True}, "This bundle recorded none"),
        ({"awaiting_answers": True}, "Checking the hosts…"),
        ({"mode": Mode.FILES_ONLY}, "connect to check the hosts"),
    ):
        assert not user.matching(QPushButton, "Connect")
        show(replace(healthy, snapshot=replace(healthy.snapshot, **changes)))
        assert words in user.text() and not user.view.checks.grid.isVisible()

    user.click("Connect")
    user.sees("Connect to this cluster?")


def test_a_host_with_a_full_disk_is_not_all_green_and_leads_to_its_check(user, show):
    user.view.show_host("master-2")
    assert [row for row in user.rows(None, 0, 2) if "passed" not in row[1]] == [
        ("master-0", "Not checked"),
        ("master-1", "1 failed"),
    ]
    assert "1 with a failed check" in user.text() and "failed on this host" not in user.text()

    user.view.show_check("master-2")
    user.view.show_host("master-1")
    user.click(f"Host › Disk: {FULL_DISK.detail}")

    assert user.view.page is user.view.checks and chosen(user) == ("master-1", "disk")


def test_what_a_host_printed_stays_text(user, show):
    failed = replace(FULL_DISK, detail=TEXT, command=TEXT, output=TEXT)
    walker = Walker(user)
    show(with_checks(practised("healthy"), failed, not_inspected("master-0", TEXT)))

    walker.look()
    user.view.show_host("master-1")
    walker.look()

    assert not walker.faults and {"QPlainTextEdit", "Prose", "CheckGrid"} <= walker.found_in


def test_a_practice_clusters_checks_are_shown_live_and_from_its_bundle(practice, user, tmp_path):
    def shown():
        user.window.menus.actions["page-checks"].trigger()
        user.view.show_check("master-1", "disk")
        return user.view.checks.detail.cell.check

    practice.start("healthy")
    live = shown()
    user.click("Check this host")
    practice.settle()
    user.until(lambda: user.view.checks.detail.cell.check == live)
    sent = Sent(user.view.session.case, tmp_path, Request(depth=Depth.QUICK, hosts=("bootstrap",)))

    user.start(sent.path)

    assert shown() == live and live.command.startswith("df ") and "/var" in live.output
    assert "nothing here is live" in user.text()
    assert not user.matching(QPushButton, "Check again") + user.matching(QPushButton, "Check this")
