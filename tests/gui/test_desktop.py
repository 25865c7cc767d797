"""Several windows, the palette, preferences and the remembered layout."""

import json
from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QSplitter, QWidget

from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.core.storage.preferences import Preferences, Theme
from bootmedic.core.storage.store import Store
from bootmedic.gui import theme
from bootmedic.gui.dialogs.messages import show_error
from bootmedic.gui.dialogs.picker import Picker
from bootmedic.gui.hosts.page import COLUMNS
from bootmedic.gui.menus import MENUS
from tests.support.cluster_files import ClusterFiles

pytestmark = pytest.mark.slow
# As stored before Hosts had the column Checks: Route is 222 wide, and the addresses descend.
SEVEN_COLUMNS = (
    "AAAA/wAAAAAAAAABAAAAAQAAAAMBAAAAAAAAAAAAAAAAAAAAAAAAA6AAAAAHAAEAAAAAAAABAAAAAAAAAGQAAABG"
    "AAAAgQAAAAAAAAAHAAAAkAAAAAEAAAAAAAAAqAAAAAEAAAAAAAAAeAAAAAEAAAAAAAAAWgAAAAEAAAABAAAA3gAA"
    "AAEAAAAAAAAAWAAAAAEAAAAAAAAAYAAAAAEAAAAAAAAD6AAAAAAAAAAAAQAAAAAAAAAAAAAAAQ=="
)


@pytest.fixture
def two(home):
    made = [ClusterFiles(home / name, SshKeyPair.generate().public) for name in ("one", "two")]
    for files in made:
        files.machine("master-0", "192.0.2.20")
        files.machine("master-1", "192.0.2.9")
    return [str(files.path) for files in made]


@pytest.fixture(autouse=True)
def _usual_look():
    yield
    theme.prefer(Preferences())


def paths(desktop):
    return [w.view and w.view.session.diagnosis.snapshot.path for w in desktop.windows]


def palette(user, words=""):
    user.window.menus.actions["palette"].trigger()
    picker = next(each for each in user.window.findChildren(Picker) if each.isVisible())
    user.qtbot.keyClicks(picker.filter, words)
    return picker


def run(user, words):
    user.qtbot.keyClick(palette(user, words).filter, Qt.Key.Key_Return)


def choose(user, name, text):
    user.find(QComboBox, name).setCurrentText(text)


@pytest.mark.quick
def test_a_second_cluster_gets_its_own_window_and_only_one(user, two):
    assert user.start(two[0], offline=True).view
    desktop = user.window.desktop

    for path in (two[1], two[1], two[0]):
        user.window.open_beside(path)

    user.until(lambda: paths(desktop) == two)
    menu = next(a.menu() for a in user.window.menuBar().actions() if a.text() == "&Window")
    menu.aboutToShow.emit()
    menu.aboutToShow.emit()
    assert [a.isChecked() for a in menu.actions() if a.isCheckable()] == [True, False]
    desktop.windows[1].run_command("close-window")
    assert paths(desktop) == two[:1]


def test_quitting_closes_nothing_until_every_window_agrees(practice, user):
    practice.start("healthy")
    desktop = user.window.desktop
    user.view.open_terminal("master-0")
    user.until(lambda: user.window.asks_before_leaving)
    run(user, "new window")
    other = desktop.windows[1]

    other.run_command("quit")
    user.click("Cancel")
    assert len(desktop.windows) == 2

    other.run_command("quit")
    user.click("Close it")
    assert desktop.windows == []


def test_the_palette_offers_what_can_run_now(user, two):
    picker = palette(user.start(offline=True))
    titles = [choice.title for choice in picker.table.records.shown]
    assert "Open Folder…" in titles
    assert "Check Again" not in titles
    picker.reject()

    user.window.open_path(two[0])
    assert user.view
    run(user, "2.9 show")

    assert user.view.page.current_host == "master-1"


def test_recent_cases_are_offered_until_they_are_forgotten(user, two):
    assert user.start(two[0], offline=True).view
    run(user.start(offline=True), "open recent")
    user.sees("Open a recent case")
    user.window.findChildren(Picker)[-1].reject()

    user.sees("Recent")
    run(user, "preferences")
    user.click("Forget recent cases")

    user.until(lambda: "Recent" not in user.text())
    assert Store.of_user().recent().value.cases == ()


def test_no_two_commands_share_a_shortcut_or_a_mnemonic():
    commands = [[c for c in menu if c] for menu in MENUS.values()]
    keys = Counter(c.keys for menu in commands for c in menu if c.keys)
    assert max(keys.values()) == 1, keys
    for texts in (list(MENUS), *([c.text for c in menu] for menu in commands)):
        letters = [text.partition("&")[2][0].lower() for text in texts]
        assert len(set(letters)) == len(letters), texts


def test_preferences_act_at_once_and_at_the_next_start(user, two):
    assert user.start(two[0], offline=True).view
    run(user, "preferences")
    choose(user, "Theme", "Dark")
    assert theme.colours() is theme.DARK
    choose(user, "Text size", "150%")
    choose(user, "Wait for each host", "10 seconds, for a slow VPN")
    user.form.findChild(QCheckBox).click()

    user.until(user.window.menus.actions["read-only"].isChecked)
    user.until(
        lambda: Store.of_user().preferences().value == Preferences(True, Theme.DARK, 150, 10.0)
    )
    theme.prefer(Preferences())
    assert user.start(two[0], offline=True, timeout=3.2).view.session.case.options.timeout == 10
    assert (theme.colours(), theme.terminal_scale()) == (theme.DARK, 1.5)
    assert user.start(two[0], offline=True, timeout=1).view.session.case.options.timeout == 1


def test_read_only_is_not_claimed_when_it_cannot_be_saved(user):
    folder = Store.of_user().folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.write_text("in the way")
    run(user.start(), "preferences")

    user.form.findChild(QCheckBox).click()

    user.sees("could not be saved")
    assert not user.form.findChild(QCheckBox).isChecked()


def test_the_layout_is_as_it_was_left(user, two):
    def hosts_page():
        user.start(two[0], offline=True, size=None).view.run_command("page-hosts")
        return user.view.hosts.findChild(QSplitter), user.view.hosts.table

    splitter, table = hosts_page()
    user.window.resize(user.window.minimumWidth(), 610)
    user.qtbot.wait(20)
    splitter.moveSplitter(120, 1)
    table.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    table.setColumnWidth(0, 222)
    sizes = splitter.sizes()

    splitter, table = hosts_page()

    assert (user.window.height(), table.columnWidth(0)) == (610, 222)
    user.until(lambda: splitter.sizes() == sizes)
    assert [row[0] for row in user.rows()] == ["master-1", "master-0", "bootstrap"]


def test_the_columns_of_an_earlier_release_keep_their_widths_and_order(user, two):
    path = Store.of_user().layout().path
    path.parent.mkdir(parents=True, exist_ok=True)
    parts = [{"name": "hosts-columns-7", "state": SEVEN_COLUMNS}]
    path.write_text(json.dumps({"version": 1, "parts": parts}), encoding="utf-8")

    user.start(two[0], offline=True).view.run_command("page-hosts")

    table, titles = user.view.hosts.table, [column.title for column in COLUMNS]
    assert table.columnWidth(titles.index("Route")) == 222
    assert titles[table.horizontalHeader().sortIndicatorSection()] == "Addresses"
    assert [row[0] for row in user.rows()] == ["bootstrap", "master-0", "master-1"]


@pytest.mark.parametrize("state", ["", "é not base64", "AAAA/wAAAAE="])
def test_a_layout_that_makes_no_sense_is_ignored(user, two, state):
    path = Store.of_user().layout().path
    path.parent.mkdir(parents=True, exist_ok=True)
    names = ("window", "hosts-split", "hosts-columns-7", f"hosts-columns-{len(COLUMNS)}")
    parts = [{"name": name, "state": state} for name in names]
    path.write_text(json.dumps({"version": 1, "parts": parts}), encoding="utf-8")

    user.start(two[0], offline=True).view.run_command("page-hosts")

    assert len(user.rows()) == 3


def test_an_unexpected_error_is_shown_once_and_with_its_redacted_message(user):
    user.start()
    for _ in range(2):
        try:
            raise KeyError("no such password=hunter2")
        except KeyError as error:
            show_error(user.window, error)

    user.click("Copy details")

    assert user.text().count("Something went wrong") == 1
    assert "KeyError: 'no such password=" in QApplication.clipboard().text()
    assert "hunter2" not in user.text() + QApplication.clipboard().text()


def nameless(window):
    def name(widget):
        return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name).strip()

    return {
        f"{type(widget).__name__} in {type(widget.parentWidget()).__name__}"
        for widget in window.findChildren(QWidget)
        if widget.isVisible()
        and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not widget.focusProxy()
        and not name(widget)
    }


def test_whatever_tab_reaches_has_a_name_for_a_screen_reader(practice, user):
    found = nameless(user.start().window)
    practice.start("fixed-address")
    user.view.open_terminal("master-0")
    pages = [command.name for command in MENUS["&View"] if command]
    dialogs = ["set-jump", "add-host", "set-source-ip", "forward-port", "new-terminal", "export"]
    for command in (*pages, *dialogs, "preferences", "open-server", "help", "about", "guide-me"):
        user.window.run_command(command)
        user.qtbot.wait(60)
        found |= nameless(user.window)

    assert found == set()
