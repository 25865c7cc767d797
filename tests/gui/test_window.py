import gc
import subprocess
import sys
import weakref

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QPushButton

from bootmedic.core.keys.public import parse_public_keys
from bootmedic.core.model.observation import ConnectStage
from bootmedic.core.model.route_tree import Edge
from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.gui.widgets.buttons import CopyButton
from bootmedic.gui.widgets.text import Prose
from tests.support.cluster_files import ClusterFiles, write_key
from tests.support.environment import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def files(home):
    made = ClusterFiles(home / "clusters/demo", SshKeyPair.generate().public)
    made.machine("bootstrap", "203.0.113.10")
    made.machine("master-0", "192.0.2.20")
    return made


@pytest.mark.quick
def test_the_practice_cluster_shows_cause_evidence_map_and_ladder(user):
    user.start().click("SSH hangs up")

    user.sees("its sshd was replaced while running")
    user.sees("-R not supported here")
    route_map = user.view.overview.map
    (bootstrap,) = route_map.root.children
    assert (bootstrap.edge, {n.edge for n in bootstrap.children}) == (Edge.BROKEN, {Edge.UNTRIED})
    assert "Bootstrap: failed" in user.view.overview.stepper.accessibleDescription()
    card = next(c for c in user.view.overview.findings.cards if c.finding.id == "sshd-replaced")
    card.findChildren(CopyButton)[-1].click()
    assert QApplication.clipboard().text().startswith("aws ec2 reboot-instances")

    box = next(box for node, box, _ in route_map.boxes() if node is bootstrap)
    user.qtbot.mouseClick(route_map, Qt.MouseButton.LeftButton, pos=box.center().toPoint())
    assert user.rows()[:2] == [("bootstrap", "Connection reset"), ("master-0", "No route")]
    glyphs = [user.view.hosts.detail.cards[0].stages[rung][0].name for rung in ConnectStage]
    assert glyphs == [
        "status-good",
        "status-good",
        "status-bad",
        "status-unknown",
        "status-unknown",
    ]


def test_a_suspect_and_the_decision_are_shown_with_its_steps_on_request(user, home):
    log = home / "journal.log"
    log.write_text("Jan 02 03:04:05 a widgetd[7]: Error: the widget table is corrupt\n")
    user.start(log).sees("What now: Find the cause first")
    user.sees("An unrecognised error")
    assert "1. Open the whole install directory" not in user.text()

    user.click("Steps")

    user.sees("1. Open the whole install directory")


def test_an_unrelated_folder_says_what_was_looked_for(user, home):
    user.start(home / ".ssh").sees(".openshift_install_state.json")


def test_a_folder_of_several_installs_lets_the_user_choose(user, files, home):
    ClusterFiles(home / "clusters/other", "")
    user.start(home / "clusters", offline=True).click("demo")

    assert user.view.session.diagnosis.snapshot.path == str(files.path)


def test_a_dropped_folder_opens_and_is_then_recent(user, files):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(files.path)])
    drop = QDropEvent(
        QPointF(),
        Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    user.start(offline=True).window.dropEvent(drop)
    user.sees("The hosts were not checked")

    user.click("Close case")
    user.click("demo")

    user.sees("The hosts were not checked")


def test_somebody_elses_cluster_is_asked_about_once(user, files):
    """The network guard fails this test if anything is dialled."""
    user.start(files.path).sees("Connect to this cluster?")
    user.click("Files only")
    user.until(lambda: not user.form)

    user.start(files.path).sees("only its files were read")

    assert user.form is None


def test_hosts_are_added_filtered_sorted_and_forgotten(user, files, qtmodeltester):
    user.start(files.path, offline=True).click("Hosts")
    table = user.view.hosts.table
    user.click("Add host")
    user.fill("Address", "192.0.2.999")
    user.click("Add")
    user.sees("not an IP address or host name")
    user.fill("Address", "192.0.2.3")
    user.click("Add")
    user.until(lambda: len(user.rows()) == 3 and not user.form)
    qtmodeltester.check(table.model())

    table.select("master-1")
    table.sortByColumn(4, Qt.SortOrder.AscendingOrder)
    assert [row[0] for row in user.rows()] == ["master-1", "master-0", "bootstrap"]
    user.fill("Filter", "plane 2.3")
    assert (user.rows(), table.current[0].name) == ([("master-1", "Not checked")], "master-1")

    user.click("Forget")
    user.until(lambda: not user.rows())


def test_markup_in_a_log_stays_text(user, files):
    files.log("fatal", "Bootstrap failed to complete: <h1>x</h1><img src=y>")

    user.start(files.path, offline=True).sees("<h1>x</h1><img src=y>")


def test_a_crowd_of_workers_folds_into_one_node(user, files):
    for n in range(60):
        files.machine(f"worker-{n}", f"192.0.2.{100 + n}")

    user.start(files.path, offline=True)

    assert [node.title for node in user.view.overview.map.root.children] == [
        "bootstrap",
        "master-0",
        "60 workers",
    ]


def test_indicators_change_by_themselves_and_the_selection_stays(site, user):
    site.cluster(masters=2)
    user.start(site.path, site.environment()).view.show_host("master-1")
    user.until(lambda: {word for _, word in user.rows()} == {"Logged in"})

    site.masters[1].stop_sshd()

    user.until(lambda: user.rows()[2] == ("master-1", "Port closed"))
    user.sees("connection refused (says bootstrap)")


def test_a_jump_host_and_a_key_are_set_without_a_restart(site, user, home):
    site.cluster(masters=1, public=None, publish="Internal")
    elsewhere = write_key(home / "a/b/key", site.key)
    site.bastion(keys=[(other := SshKeyPair.generate()).public])
    write_key(site.key_file, other)
    user.start(site.path, site.environment()).click("Connect")

    user.click("Set a jump host")
    user.fill("Jump host", "core@203.0.113.5")
    user.click("Save")
    user.sees("You cannot log in to master-0: the cluster's key is not on this computer")
    user.view.key_dialogs.use_key(str(elsewhere))

    user.sees("All 2 hosts can be reached")


def test_a_passphrase_is_asked_for_until_it_is_right(site, user):
    subprocess.run(
        ["ssh-keygen", "-qpa1", "-N", "open sesame", "-f", site.key_file],
        check=True,
        capture_output=True,
    )
    user.start(site.cluster(masters=1).path, site.environment()).click("Enter the passphrase")
    user.fill("Passphrase", "wrong")
    user.click("Unlock")
    user.sees("not this key's passphrase")
    user.fill("Passphrase", "open sesame")
    user.click("Unlock")

    user.sees("All 2 hosts can be reached")


def test_old_nodes_are_logged_in_to_only_after_a_yes(site, user):
    user.start(site.cluster(masters=1, version="4.10.3").path, site.environment()).click(
        "Allow logins"
    )
    assert site.masters[0].logins == 0

    user.click("Allow logins")

    user.until(lambda: site.masters[0].logins == 1)


def test_a_changed_host_key_needs_a_deliberate_choice(site, user):
    site.cluster(masters=1).diagnose()
    site.masters[0].rebuild()
    user.start(site.path, site.environment()).click("Review the host key")
    user.sees("Offered  SHA256:")
    assert not user.form.buttons["Trust the new key"].isEnabled()

    user.form.findChild(QCheckBox).setChecked(True)
    user.click("Trust the new key")

    user.sees("All 2 hosts can be reached")


def test_a_new_bastion_shows_its_fingerprint_before_it_asks_for_a_password(site, user):
    site.cluster(masters=1, public=None)
    stranger = SshKeyPair.generate().public
    bastion = site.bastion(options="PasswordAuthentication yes", keys=[stranger])
    site.ssh_config("Host 192.0.2.*\n ProxyJump core@203.0.113.5\n")
    user.start(site.path, site.environment()).sees("Is this really 203.0.113.5?")
    user.sees(parse_public_keys(bastion.host_key.public)[0].fingerprint)
    assert not user.form.buttons["Trust this key"].isDefault()

    user.click("Trust this key")

    user.sees("Log in to 203.0.113.5 as core")


def test_strict_checking_is_met_by_reviewing_the_key(site, user):
    site.cluster(masters=0).ssh_config("StrictHostKeyChecking yes\n")
    user.start(site.path, site.environment()).click("Review the host key")
    user.sees("The host key of bootstrap is not confirmed")
    assert site.bootstrap.logins == 0

    user.form.findChild(QCheckBox).setChecked(True)
    user.click("Trust the key")

    user.until(lambda: site.bootstrap.logins == 1)


def test_leaving_while_the_views_are_built_closes_the_case(user, files, monkeypatch):
    cases = []

    def build(view):
        cases.append(weakref.ref(view.session.case))
        yield
        user.window.show_start()
        yield

    monkeypatch.setattr("bootmedic.gui.case.view.CaseView.build", build)
    user.start(files.path, offline=True).sees("Did your install fail?")

    user.until(lambda: gc.collect() >= 0 and cases[0]() is None)
    assert user.window.view is None


@pytest.mark.parametrize("guided", [False, True])
@pytest.mark.own_workers
def test_a_closed_case_is_freed_with_its_keys(user, guided):
    user.start().click("SSH hangs up")
    user.sees("its sshd was replaced while running")
    for command in ("hosts", "checks", "logs", "terminals", "keys", "history"):
        user.window.run_command(f"page-{command}")
    if guided:
        user.window.run_command("guide-me")
    case = user.view.session.case
    held = [weakref.ref(each) for each in (case, case.keys, case.redactor)]
    del case

    user.window.run_command("close-case")

    def is_freed():
        gc.collect()
        return not any(each() for each in held)

    user.until(is_freed)


def test_the_first_paint_needs_none_of_the_slow_libraries():
    script = (
        "import sys, bootmedic.cli.main, bootmedic.gui.app, bootmedic.gui.start.page;"
        "sys.exit(str({'paramiko', 'cryptography', 'yaml'} & set(sys.modules)).replace('set()', "
        "'') or 0)"
    )
    assert not subprocess.call([sys.executable, "-c", script])


def test_a_case_opens_without_importing_the_pages_that_it_does_not_show():
    script = "import sys, bootmedic.gui.frame.views; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    pages = {name for name in loaded if name.startswith("bootmedic.") and name.endswith(".page")}
    assert pages == {"bootmedic.gui.page", "bootmedic.gui.overview.page"}


def test_long_names_widen_their_column_and_long_words_are_not_clipped(user, files):
    files.machine("worker-us-east-1a-x7k2p", "192.0.2.31")
    user.start(files.path, offline=True).click("Hosts")
    table = user.view.hosts.table
    assert table.columnWidth(0) > table.fontMetrics().horizontalAdvance("worker-us-east-1a-x7k2p")

    prose = Prose("W" * 30)
    user.qtbot.addWidget(prose)
    prose.resize(150, 20)
    prose.show()
    assert prose.heightForWidth(150) > 2 * prose.fontMetrics().height()
    prose.resize(700, 20)
    user.until(lambda: prose.text() == "W" * 30)


def test_a_recording_offers_nothing_that_needs_the_cluster(user):
    user.start(ROOT / "tests/samples/bundle/v1.tar.gz").click("Hosts")

    for name in ("Add host", "Check again", "Check this host", "Jump host"):
        assert not user.matching(QPushButton, name)
    enabled = {name for name, action in user.window.menus.actions.items() if action.isEnabled()}
    assert "copy-summary" in enabled
    assert not enabled & {"new-terminal", "check-again", "download"}
