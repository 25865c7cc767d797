"""Fixes that need only real OpenSSH servers, a real keyring, or the disk."""

import json
import os
import stat

import pytest
import yaml

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.fixes.errors import AnswerNeeded, NothingToDo
from bootmedic.core.model.fix import QuestionKind, RunState
from bootmedic.core.model.history import Purpose
from tests.core.fixes.scene import (
    Scene,
    finding,
    finish,
    ids,
    not_planned,
    survives_every_kill,
    undo,
    without_waiting,
)
from tests.core.fixes.sshd_scene import ReplacedSshd
from tests.lab.site import Site
from tests.support.cluster_files import REGISTRY_TOKEN, b64
from tests.support.keyring_daemon import gnome_keyring
from tests.support.keyring_keys import PASSPHRASE, make_key, ssh_keygen
from tests.support.program import bootmedic

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]


class Restart(ReplacedSshd):
    """The host has no systemd: its `systemctl` notes the order, and the scene carries it out."""

    fix = "restart-sshd"
    outlives_the_process = False  # the open connection ends with it

    def __init__(self, site):
        super().__init__(without_waiting(site).cluster(masters=0, version="4.22.0"))
        self._orders = site.bootstrap.home / "orders"
        site.bootstrap.namespace.sh("mount -t tmpfs tmpfs /usr/local/bin")
        self.stub("sudo", 'shift; exec "$@"')
        self.stub("systemctl", 'test "$*" = "restart sshd" && echo >> ~/orders')

    def stub(self, tool, script):
        path = f"/usr/local/bin/{tool}"
        self.site.bootstrap.namespace.sh(f"cat > {path}; chmod 755 {path}", f"#!/bin/sh\n{script}")

    def orders(self):
        return len(self._orders.read_text()) if self._orders.exists() else 0

    def ready(self, **options):
        self.site.bootstrap.start_sshd()
        case = self.open(**options)
        self.link = case.connect(case.host("bootstrap"), Purpose.TERMINAL, CancelToken())
        self.spoil()
        self.look(case)
        return case


class ShutOut(Scene):
    fix, answer = "use-bastion", "core@203.0.113.5"

    def __init__(self, site):
        super().__init__(without_waiting(site).cluster(masters=0, public=None))
        self.bastion = site.bastion()

    def made(self):
        files = self.site.environment().store.folder.glob("clusters/*/settings.json")
        return sum(json.loads(file.read_text())["jump"] == self.answer for file in files)


class KeyElsewhere(Scene):
    fix = "use-key"

    def __init__(self, site):
        super().__init__(without_waiting(site).cluster(masters=0))
        site.bootstrap.authorize(site.key.public)  # and not the installer's
        self.file = site.home / "a usb stick/key"
        self.file.parent.mkdir()
        self.answer = str(site.key_file.rename(self.file))

    def made(self):
        vault = self.site.environment().store.folder / "vault.json"
        return len(json.loads(vault.read_text())["entries"]) if vault.exists() else 0


class Expired(Scene):
    fix, whole = "recover-config", 2
    options = (("offline", True),)

    def __init__(self, site):
        super().__init__(site)
        site.describe()
        file = site.path / ".openshift_install_state.json"
        agent = {"*agentconfig.AgentConfig": {"Config": {"rendezvousIP": "192.0.2.20"}}}
        file.write_text(json.dumps(json.loads(file.read_text()) | agent))
        self.folder = site.home / "new install"
        self.answer = str(self.folder)

    def made(self):
        return len(list(self.folder.glob("*")))


@pytest.fixture
def keyring(monkeypatch):
    with gnome_keyring(monkeypatch) as daemon:
        yield daemon


@pytest.fixture
def expired(home):
    site = Site(None, home)
    yield Expired(site)
    site.close()


@pytest.mark.parametrize("scene", [Restart, ShutOut])
def test_a_kill_between_any_two_steps(site, scene):
    survives_every_kill(scene(site))


def test_a_kill_while_a_key_is_kept(site, keyring):
    survives_every_kill(KeyElsewhere(site))


def test_a_kill_while_the_config_is_recovered(expired):
    survives_every_kill(expired)


def test_sshd_is_restarted_over_the_open_connection_or_else_by_hand(site):
    scene = Restart(site)
    case = scene.ready()
    assert finding(case, "sshd-replaced").fixes == ("restart-sshd", "reboot-by-hand")
    unconnected = scene.open()
    scene.look(unconnected)
    assert finding(unconnected, "sshd-replaced").fixes == ("reboot-by-hand",)
    assert scene.apply(unconnected, fix="reboot-by-hand").label == "Not yet"
    assert unconnected.fixes.history.runs == ()

    scene.stub("sudo", "echo 'sudo: a password is required' >&2; exit 1")
    run = scene.apply(case)
    assert run.state is RunState.FAILED and "Ask an administrator for sudo" in run.next_step
    scene.stub("sudo", 'shift; exec "$@"')

    run = finish(case, run)
    assert (run.state, scene.made()) == (RunState.VERIFIED, 1) and run.plan.afterwards[0].exports
    assert scene.apply(unconnected, fix="reboot-by-hand").state is RunState.VERIFIED


def test_a_bastion_is_remembered_only_once_the_way_through_it_is_proved(site):
    scene = ShutOut(site)
    case = scene.ready()
    assert not_planned(case, scene.request(answer="me:hunter2@gate"), UnusableInput)

    run = scene.apply(case, answer="nobody-here@203.0.113.5")
    assert (run.state, run.applied_changes, site.open().settings.jump) == (RunState.FAILED, [], "")

    run = scene.apply(case)
    assert run.state is RunState.VERIFIED and "203.0.113.5" in run.detail
    assert site.diagnose().routes["bootstrap"] == ["203.0.113.5"]
    not_planned(case, scene.request(), NothingToDo)

    case.settings.set_route("gate.example.com")
    assert undo(case, run).state is RunState.UNDONE
    assert site.open().settings.jump == "gate.example.com"


def test_a_dead_bastion_is_not_proved_by_a_way_that_avoids_it(site):
    scene = ShutOut(site)
    scene.bastion.stop_sshd()
    site.lab.laptop.sh("ip route del unreachable 192.0.2.0/24")
    site.lab.connect_vpn()

    run = scene.apply(scene.ready())

    assert (run.state, scene.made()) == (RunState.FAILED, 0) and "not through" in run.detail


def test_the_key_is_checked_unlocked_kept_and_used(site, keyring):
    scene = KeyElsewhere(site)
    ssh_keygen("-p", "-a", "1", "-N", PASSPHRASE, "-f", scene.file)
    make_key(other := site.home / "a usb stick/other")
    case = scene.ready()
    assert finding(case, "key-missing").fixes == ("use-key",)

    assert (
        not_planned(case, scene.request(answer=""), AnswerNeeded).question.asked
        is QuestionKind.KEY_FILE
    )
    not_planned(case, scene.request(answer=str(other)), UnusableInput, "is another key")
    not_planned(case, scene.request(answer=f"{other}.pub"), UnusableInput)
    assert (
        not_planned(case, scene.request(), AnswerNeeded).question.asked is QuestionKind.PASSPHRASE
    )
    run = scene.apply(case, passphrase=PASSPHRASE)

    assert run.state is RunState.VERIFIED and "key-missing" not in ids(case) and keyring.labels()
    not_planned(case, scene.request(passphrase=PASSPHRASE), NothingToDo)
    stored = case.fixes.history.ledger.path.read_text()
    assert json.dumps(PASSPHRASE)[1:-1] not in stored and "PRIVATE KEY" not in stored

    scene.file.unlink()
    assert bootmedic("ssh", site.path, "bootstrap", "--", "hostname").out == "bootstrap\n"
    case.reload(CancelToken())
    assert "only copy" in undo(case, run).detail and scene.made() == 1


def test_without_a_keyring_the_keys_file_is_remembered(site):
    scene = KeyElsewhere(site)
    case = scene.ready()

    run = scene.apply(case)

    assert run.state is RunState.VERIFIED and "no keyring" in run.receipts[0]
    assert site.open().settings.key_files == [scene.file]
    assert undo(case, run).state is RunState.UNDONE and site.open().settings.key_files == []


def test_undo_leaves_a_key_file_that_the_user_had_chosen(site, keyring):
    scene = KeyElsewhere(site)
    case = scene.ready()
    case.keys.add_file(scene.file)

    assert undo(case, scene.apply(case)).state is RunState.UNDONE
    assert (scene.made(), site.open().settings.key_files) == (0, [scene.file])


def test_the_config_is_recovered_privately_into_an_empty_folder(expired):
    old, case = expired.site.path, expired.ready()
    before = {file: file.read_bytes() for file in old.rglob("*") if file.is_file()}
    old.with_name("demo-2").mkdir()
    suggested = not_planned(case, expired.request(answer=""), AnswerNeeded).question.suggestion
    assert suggested == str(old.with_name("demo-3"))
    not_planned(case, expired.request(answer=str(old / "new")), UnusableInput, "inside the old")
    not_planned(case, expired.request(answer=str(old.parent)), UnusableInput, "not empty")

    run = expired.apply(case)

    config = expired.folder / "install-config.yaml"
    assert run.state is RunState.VERIFIED and "pullSecret" in yaml.safe_load(config.read_text())
    assert os.name == "nt" or stat.S_IMODE(config.stat().st_mode) == 0o600
    assert any(f"--dir '{expired.folder}'" in step.command for step in run.plan.afterwards)
    assert {file: file.read_bytes() for file in old.rglob("*") if file.is_file()} == before
    stored = case.fixes.history.ledger.path.read_text()
    assert REGISTRY_TOKEN not in stored and b64(f"me:{REGISTRY_TOKEN}") not in stored
    not_planned(case, expired.request(), NothingToDo)

    config.write_text("edited")
    assert undo(case, run).state is RunState.UNDONE
    assert list(expired.folder.iterdir()) == [config]


def test_a_file_that_appears_meanwhile_is_not_overwritten(expired):
    case = expired.ready()
    assert expired.killed(lambda: expired.apply(case), 0)
    expired.folder.mkdir()
    (theirs := expired.folder / "install-config.yaml").write_text("theirs")

    run = finish(expired.open(), case.fixes.history.runs[0])

    assert (run.state, theirs.read_text()) == (RunState.FAILED, "theirs")
    assert "appeared meanwhile" in run.detail
