"""Every state, against real OpenSSH: dialled directly, and the same behind a jump."""

import pytest

from bootmedic.core.practice.pki import SshKeyPair

FAULTS = {
    "drops packets": (lambda host: host.drop_packets(), "timeout", "ssh-timeout", "tcp"),
    "is rejected by a firewall": (
        lambda host: host.filter("meta l4proto tcp reject with icmp host-unreachable"),
        "unreachable",
        "host-unreachable",
        "tcp",
    ),
    "runs no sshd": (lambda host: host.stop_sshd(), "refused", "ssh-refused", "tcp"),
    "hangs up": (lambda host: host.replace_sshd_on_disk(), "reset", "ssh-reset", "banner"),
    "is silent": (
        lambda host: host.serve_instead("sleep 20"),
        "no-banner",
        "ssh-no-banner",
        "banner",
    ),
    "speaks HTTP": (
        lambda host: host.serve_instead("echo HTTP/1.1 400 Bad Request; sleep 1"),
        "no-banner",
        "ssh-no-banner",
        "banner",
    ),
    "stalls after the banner": (
        lambda host: host.serve_instead("echo SSH-2.0-Stalled; sleep 20"),
        "timeout",
        "ssh-handshake-failed",
        "host-key",
    ),
    "wants another key": (
        lambda host: host.authorize(SshKeyPair.generate().public),
        "auth-failed",
        "login-refused",
        "login",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_means_the_same_directly_and_behind_a_jump(site, fault):
    breaks, state, finding, rung = FAULTS[fault]
    site.cluster(masters=2)
    breaks(site.masters[1])
    breaks(site.node("worker-0", "203.0.113.30"))

    seen = site.diagnose()

    assert seen.states == {
        "bootstrap": "ok",
        "master-0": "ok",
        "master-1": state,
        "worker-0": state,
    }
    assert seen.routes["master-1"] == ["bootstrap"]
    assert seen.best("master-1").failed_stage == seen.best("worker-0").failed_stage == rung
    assert set(seen.causes) == {finding}
    blamed = [f for f in seen.diagnosis.findings if f.id == finding]
    assert {host for f in blamed for host in f.hosts} == {"master-1", "worker-0"}
    assert all(f.evidence and f.next_step for f in blamed)


def test_an_unknown_name_is_dns_directly_and_behind_a_jump(site):
    site.cluster(masters=0)
    site.files.machine("master-0", "gone.example.com")

    seen = site.diagnose()

    attempts = seen.snapshot.rows["master-0"][1].attempts
    assert [(a.route, a.state) for a in attempts] == [((), "dns"), (("bootstrap",), "dns")]
    assert seen.causes == ["name-not-found"]


def test_a_machine_that_is_off_is_unreachable_once_arp_gives_up(site):
    site.cluster(masters=0)
    site.files.machine("master-0", "192.0.2.99")

    assert site.diagnose(timeout=10).states["master-0"] == "unreachable"


def test_a_name_is_reached_by_whichever_of_its_addresses_answers(site):
    site.cluster(masters=0)
    site.host("far", "2001:db8:1::30")
    site.files.machine("master-0", "far.example.com")
    site.lab.set_dns({"far.example.com": ["192.0.2.99", "2001:db8:1::30"]})

    seen = site.diagnose()

    assert (seen.states["master-0"], seen.routes["master-0"]) == ("ok", [])


def test_a_removed_bootstrap_host_is_never_dialled(site):
    site.cluster(masters=1, platform="aws")
    site.files.log("info", "Destroying the bootstrap resources...")

    seen = site.diagnose()

    assert seen.states == {"bootstrap": "removed", "master-0": "timeout"}
    assert site.bootstrap.logged("Connection from") == 0
    assert seen.causes == ["jump-needed"]


def test_offline_dials_nothing_and_runs_nothing(site):
    site.cluster(masters=1)
    marker = site.home / "ran"
    site.ssh_config(f'Match exec "touch {marker}"\n User x\nHost *\n ProxyCommand touch {marker}\n')

    seen = site.diagnose(offline=True)

    assert set(seen.states.values()) == {"unchecked"}
    assert site.bootstrap.logged("Connection from") == 0
    assert not marker.exists()
