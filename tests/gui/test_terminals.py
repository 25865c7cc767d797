"""Terminals in the real window, on real OpenSSH."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.core.practice.scenarios import scenario_named
from bootmedic.gui.dialogs.picker import Picker
from tests.support.keyring_daemon import gnome_keyring
from tests.support.program import bootmedic

pytestmark = pytest.mark.slow


@pytest.fixture
def keyring(monkeypatch):
    with gnome_keyring(monkeypatch) as daemon:
        yield daemon


def double_click(user, host):
    user.view.show_host(host)
    table = user.view.hosts.table
    point = table.visualRect(table.currentIndex()).center()
    for click in (user.qtbot.mouseClick, user.qtbot.mouseDClick):
        click(table.viewport(), Qt.MouseButton.LeftButton, pos=point)


def pick(user, words):
    picker = next(p for p in user.window.findChildren(Picker) if p.isVisible())
    user.qtbot.keyClicks(picker.filter, words)
    user.qtbot.keyClick(picker.filter, Qt.Key.Key_Return)


def panes(user, count=1):
    page = user.view.terminals.page
    user.until(
        lambda: (
            len(page.panes) == count and all("$ " in p.view.all_text() + " " for p in page.panes)
        )
    )
    return page.panes


def type_into(user, pane, text):
    special = {"\n": Qt.Key.Key_Return, "\x1b": Qt.Key.Key_Escape}
    for character in text:
        user.qtbot.keyClick(pane.view.focusProxy(), special.get(character, character))


def shows(user, pane, words):
    def holds():
        assert words in pane.view.all_text()

    user.qtbot.waitUntil(holds, timeout=30_000)


def test_vim_on_a_node_two_jumps_away_with_a_key_only_in_the_keyring(site, keyring, user):
    site.describe()
    site.bastion()
    site.node("bootstrap", "192.0.2.10", "198.51.100.10")
    node = site.node("master-0", "198.51.100.20")
    assert bootmedic("keys", "--import", site.key_file).returncode == 0
    site.key_file.unlink()
    user.start(site.path, site.environment(), jump="core@203.0.113.5")
    user.sees("All 2 hosts can be reached")

    double_click(user, "master-0")
    (pane,) = panes(user)
    user.sees("via 203.0.113.5 › bootstrap")
    type_into(user, pane, "vim -u NONE -N note.txt\n")
    shows(user, pane, '"note.txt" [New')
    type_into(user, pane, "iHello from the laptop")
    shows(user, pane, "-- INSERT --")
    type_into(user, pane, "\x1b:wq\n")

    note = node.home / "note.txt"
    user.until(
        lambda: note.exists() and note.read_text(encoding="utf-8") == "Hello from the laptop\n"
    )
    user.until(lambda: "Hello" not in pane.view.screen_text())
    user.window.run_command("page-history")
    latest = ("core@master-0", "Terminal", "via 203.0.113.5 › bootstrap")
    user.until(lambda: user.rows(user.view.history.table, 1, 2, 3)[:1] == [latest])


def test_a_drop_names_the_hop_and_enter_reconnects_with_the_scrollback(site, user):
    site.cluster(masters=1)
    user.start(site.path, site.environment()).view.open_terminal("master-0")
    (pane,) = panes(user)
    type_into(user, pane, "seq 1000 1200; less /etc/passwd\n")
    shows(user, pane, "(END)")

    site.bootstrap.start_sshd()
    user.sees("The connection to bootstrap, on the way to master-0, was lost.")
    type_into(user, pane, "touch typed-while-down\n")
    user.until(lambda: pane.is_open)
    type_into(user, pane, "echo back-$((6*7))\n")

    shows(user, pane, "back-42")
    assert "1001\n1002" in pane.view.all_text()
    assert not (site.masters[0].home / "typed-while-down").exists()


def test_typing_goes_to_every_marked_split_and_no_other(site, user):
    site.cluster(masters=3)
    user.start(site.path, site.environment()).view.run_command("new-terminal")
    pick(user, "every control")
    first, second, third = panes(user, 3)

    user.click("Type into Every Split")
    third.findChild(QCheckBox).setChecked(False)
    user.sees("What you type goes to master-0 and master-1")
    type_into(user, first, "echo on-$(hostname)\n")
    shows(user, second, "on-master-1")
    user.click("Stop")
    type_into(user, first, "echo alone-$((6*7))\n")
    shows(user, first, "alone-42")

    assert "alone" not in second.view.all_text()
    assert "echo" not in third.view.all_text()


def test_an_old_node_is_entered_only_after_a_yes(site, user):
    site.cluster(masters=1, version="4.12.3")
    user.start(site.path, site.environment()).view.open_terminal("master-0")
    user.sees("can annotate a node")
    user.click("Cancel")
    assert (user.view.terminals.page.panes, site.masters[0].logins) == ([], 0)

    user.view.open_terminal("master-0")
    user.click("Allow logins")

    assert panes(user)[0].host == "master-0"


def test_a_bastion_asks_for_its_password_in_the_window(site, user):
    site.cluster(masters=1, public=None)
    stranger = [SshKeyPair.generate().public]
    site.bastion(options="PasswordAuthentication yes", keys=stranger).set_password("sesame")
    user.start(site.path, site.environment(), jump="core@203.0.113.5")

    user.click("Trust this key")
    user.sees("Log in to 203.0.113.5 as core")
    user.fill("Password", "sesame")
    user.click("Continue")

    user.sees("All 2 hosts can be reached")


@pytest.mark.quick
def test_splits_commands_and_leaving_on_the_practice_cluster(user):
    user.start().window.open_practice(scenario_named("healthy"))
    user.view.run_command("page-terminals")
    user.click("bootstrap")
    for command, host in (("split-right", "master-0"), ("split-down", "master-1")):
        user.window.run_command(command)
        pick(user, host)
    left, top, bottom = panes(user, 3)

    user.window.run_command("usual-commands")
    pick(user, "failed units")
    shows(user, bottom, "$ systemctl --failed")
    assert "0 loaded units" not in bottom.view.all_text()
    type_into(user, bottom, "\n")
    shows(user, bottom, "0 loaded units")

    for _ in range(2):
        user.window.run_command("close-terminal")
    assert panes(user) == [left] and top not in user.view.terminals.page.panes
    user.window.run_command("close-case")
    user.sees("That ends 1 open terminal.")
    user.click("Close it")
    user.sees("Drop an install directory here")
