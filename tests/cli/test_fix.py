"""`fix` and `undo` on the practice clusters, which live in this process."""

import json
from contextlib import ExitStack

import pytest

from bootmedic.cli import console
from bootmedic.cli.main import main
from bootmedic.core.case.environment import Environment
from bootmedic.core.practice.world import LAPTOP
from tests.core.fixes.practice import PracticeSite

pytestmark = pytest.mark.slow

KNOWN = ("--source-ip", LAPTOP)


class Practice:
    def __init__(self, site, capsys):
        self.world, self._site, self._capsys = site.world, site, capsys

    def __call__(self, command, *arguments):
        status = main([command, str(self._site.path), *arguments, "--timeout", "2"])
        self.out, self.err = self._capsys.readouterr()
        return status

    def standing(self, *arguments):
        self("diagnose", "--json", *arguments)
        findings = json.loads(self.out)["findings"]
        return {each["id"] for each in findings if not each["title"].startswith("Mended:")}

    def history(self):
        self("history", "--json")
        return json.loads(self.out)["fixes"]


@pytest.fixture
def practice(monkeypatch, capsys):
    def start(scenario):
        site = stack.enter_context(PracticeSite(scenario))
        monkeypatch.setattr(Environment, "real", lambda: site.cluster.environment)
        return Practice(site, capsys)

    with ExitStack() as stack:
        yield start


def typing(monkeypatch, *answers):
    left = list(answers)
    monkeypatch.setattr(console, "interactive", lambda: True)
    monkeypatch.setattr(console, "ask", lambda question, secret=False: left.pop(0))


@pytest.mark.parametrize(
    ("scenario", "finding"),
    [
        ("sshd-replaced", "sshd-replaced"),
        ("private-subnet", "subnet-not-public"),
        ("closed-group", "security-group-closed"),
        ("fixed-address", "installer-used-private-address"),
        ("leaked-address", "floating-ip-leaked"),
        ("marked-node", "node-marked-accessed"),
    ],
)
def test_a_practice_cluster_is_cured_by_naming_its_finding(practice, scenario, finding):
    run = practice(scenario)

    assert run("fix", finding, "--yes", *KNOWN) == 0, run.out + run.err

    assert "Verified." in run.out
    assert finding not in run.standing(*KNOWN)


def test_the_three_faults_of_one_node_are_cured_in_turn(practice):
    run = practice("single-node-etcd")
    faults = {"etcd-needs-three-nodes", "key-file-unreadable", "etcd-certificate-address"}

    assert run("fix", "allow-single-etcd", "--yes") == 0 and "unsupported" in run.out
    assert run("fix", "use-key", "--yes") == 0, run.out + run.err
    assert run("fix", "keep-etcd-address", "--login", "--yes") == 1 and "Not yet." in run.out
    steps = [line.partition("$ ")[2] for line in run.out.splitlines() if "[master-0] $" in line]
    assert "type dummy" in steps[0] and "--node-ip=192.0.2.51" in steps[1]
    run.world.masters[0].more_addresses.append("192.0.2.51")
    assert run("fix", "keep-etcd-address", "--login", "--yes") == 0

    assert not faults & run.standing("--login")


def test_without_a_terminal_or_yes_both_commands_only_show(practice):
    run = practice("marked-node")

    assert run("fix") == 0 and "clear-accessed-mark" in run.out
    assert run("fix", "clear-accessed-mark") == 0
    assert all(words in run.out for words in ("oc annotate node", "Risk:", "Undo:", "Pass --yes"))
    assert run("fix", "clear-accessed-mark", "--yes", "--read-only") == 1 and "Not yet" in run.out
    assert run.history() == []

    assert run("fix", "clear-accessed-mark", "--yes") == 0
    assert run("fix", "clear-accessed-mark", "--yes") == 0 and "without the mark" in run.out
    assert run("undo") == 0 and "Pass --yes" in run.out
    assert run("undo", "--yes", "--read-only") == 1 and "read-only" in run.err
    assert [each["state"] for each in run.history()] == ["verified"]

    assert run("undo", "--yes") == 0 and "node-marked-accessed" in run.standing()
    assert run("undo", "--yes") == 0 and "nothing to undo" in run.out
    assert run("fix", "--finish") == 0 and "No fix is waiting" in run.out


def test_bad_requests_say_what_to_do(practice):
    run = practice("leaked-address")

    assert run("fix", "mend-all") == 2 and "release-floating-ip" in run.err
    assert run("fix", "allow-ssh", "--host", "nobody") == 2
    assert run("undo", "--run", "nothing") == 2 and "bootmedic history" in run.err
    assert run("fix", "release-floating-ip", "--offline", "--yes") == 1 and "--offline" in run.err
    assert run("fix", "recover-config") == 1 and "--with" in run.err
    assert run("fix", "release-floating-ip", "--yes") == 0
    assert run("undo", "--yes") == 1 and "cannot be undone" in run.err


def test_the_first_cause_of_a_closed_group_leads_to_the_fix_which_asks(practice, monkeypatch):
    run = practice("closed-group")
    assert run("fix", "ssh-timeout", "--yes") == 1 and "--source-ip" in run.err

    typing(monkeypatch, "n", LAPTOP, "")  # no lookup, the address, and Enter, which declines
    assert run("fix", "ssh-timeout") == 0 and f"{LAPTOP}/32" in run.out
    assert run.world.admitted == {}

    typing(monkeypatch, "y")
    assert run("fix", "allow-ssh", "--with", "198.51.100.8", "--wait", "0.1") == 1
    assert "not verified" in run.out and "bootmedic undo" in run.out
    assert [each["open"] for each in run.history()] == [True]


def test_a_closed_group_is_cured_by_a_newcomer_who_has_the_address_looked_up(practice, monkeypatch):
    run = practice("closed-group")
    typing(monkeypatch, "y", "y")

    assert run("fix", "ssh-timeout") == 0, run.out + run.err
    assert f"{LAPTOP}/32" in run.out and "The opening stays" in run.out


def test_a_debug_pod_is_not_said_to_outlast_the_command(practice):
    run = practice("marked-node")

    assert run("fix", "debug-pod", "--host", "master-0", "--yes") == 0
    assert "removed as this command ends" in run.out and "stays" not in run.out
    assert run.world.api.pods.objects == {}
