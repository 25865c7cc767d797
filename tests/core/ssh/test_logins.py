"""Keys, host keys and manners, against real OpenSSH."""

import itertools
import subprocess

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.core.ssh.transport import Transport
from tests.lab.host import CURRENT_SSHD
from tests.support.cluster_files import write_key
from tests.support.seen import Seen
from tests.support.servers import OPENSSH, skip_without
from tests.support.waiting import wait_until


def keygen(path, *options, passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-N", passphrase, "-f", path, *options], check=True)
    return path.with_name(path.name + ".pub").read_text()


def test_the_matching_key_is_offered_first_among_ten(site):
    site.cluster(masters=1, bootstrap_options="MaxAuthTries 1")
    site.key_file.rename(site.home / ".ssh/zzz")
    for n in range(10):
        write_key(site.home / f".ssh/id_{n}", SshKeyPair.generate())

    assert set(site.diagnose().states.values()) == {"ok"}
    assert site.bootstrap.logged("Failed publickey") == 0


@pytest.mark.parametrize(
    "options",
    [
        ("-t", "rsa", "-b", "2048"),
        ("-t", "rsa", "-b", "2048", "-m", "PKCS8"),
        ("-t", "ecdsa", "-m", "PEM"),
        ("-t", "ecdsa", "-b", "521", "-C", ""),
    ],
)
def test_every_key_format_logs_in(site, options):
    site.key = SshKeyPair(b"", keygen(site.home / ".ssh/cluster", *options))
    site.cluster(masters=1)

    assert site.diagnose().states["master-0"] == "ok"


def test_a_key_that_is_only_in_the_agent_serves_many_hosts_at_once(
    site, monkeypatch, tmp_path_factory
):
    site.key = SshKeyPair(b"", keygen(site.home / "rsa", "-t", "rsa", "-b", "2048"))
    site.cluster(masters=3)
    socket = tmp_path_factory.mktemp("agent") / "s"
    monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(socket.exists)
            subprocess.run(["ssh-add", "-q", site.home / "rsa"], check=True)
            (site.home / "rsa").unlink()
            assert set(site.diagnose().states.values()) == {"ok"}
        finally:
            agent.terminate()


def test_without_the_key_only_the_bootstrap_host_opens_and_the_fingerprint_is_named(site):
    site.cluster(masters=2)
    listing = subprocess.check_output(["ssh-keygen", "-lf", site.key_file], text=True)
    site.key_file.unlink()

    seen = site.diagnose()

    assert seen.states == {"bootstrap": "ok", "master-0": "auth-failed", "master-1": "auth-failed"}
    assert seen.causes == ["key-missing"]
    assert f"{listing.split()[1]} (me@example.com)" in seen.finding("key-missing").explanation


def test_an_encrypted_key_is_recognised_and_then_unlocked(site):
    site.key = SshKeyPair(
        b"", keygen(site.home / ".ssh/locked", "-t", "ed25519", passphrase="open sesame")
    )
    site.cluster(masters=1)
    case = site.open()
    assert Seen(case.check(CancelToken())).causes == ["key-locked"]

    case.keys.unlock(str(site.home / ".ssh/locked"), "open sesame")
    case.reload(CancelToken())

    assert Seen(case.check(CancelToken())).states["master-0"] == "ok"


def test_a_refused_login_is_made_once_whatever_the_routes(site):
    site.cluster(masters=1)
    site.lab.connect_vpn()
    site.masters[0].authorize(SshKeyPair.generate().public)

    assert site.diagnose().states["master-0"] == "auth-failed"
    assert site.masters[0].logged("Failed publickey") == 1


@pytest.mark.parametrize(
    ("version", "login", "state"),
    [
        ("4.13.9", None, "open"),
        ("unreleased-master-1", None, "open"),
        ("4.13.9", True, "ok"),
        ("4.14.0", None, "ok"),
        ("4.14.0", False, "open"),
    ],
)
def test_nodes_that_a_login_could_mark_are_left_alone(site, version, login, state):
    site.cluster(masters=1, version=version)

    seen = site.diagnose(login=login)

    assert seen.states == {"bootstrap": "ok", "master-0": state}
    assert site.masters[0].logins == (state == "ok")
    assert ("logins-withheld" in seen.ids) == (state == "open" and login is None)


def test_a_node_is_no_jump_without_consent(site):
    site.cluster(masters=1, version="4.12.0").bootstrap.stop_sshd()
    reachable = site.node("master-1", "203.0.113.21", "192.0.2.21")

    assert site.diagnose().states["master-0"] == "no-route"
    assert reachable.logins == 0


def test_no_login_needs_no_jump_where_hosts_answer_directly(site):
    site.cluster(masters=1, public=None)
    site.lab.connect_vpn()

    assert set(site.diagnose(login=False).states.values()) == {"open"}
    assert site.bootstrap.logins == 0


def test_a_changed_host_key_stops_the_login_until_it_is_trusted(site):
    site.cluster(masters=1)
    site.diagnose()
    site.masters[0].rebuild()
    case = site.open()

    seen = Seen(case.check(CancelToken()))

    assert (seen.states["master-0"], seen.causes) == ("host-key-changed", ["host-key-changed"])
    assert site.masters[0].logins == 1
    case.trust_host_key(seen.best("master-0").host_key_change)
    assert site.diagnose().states["master-0"] == "ok"


def test_a_host_key_is_remembered_only_after_a_login(site):
    site.cluster(masters=1)
    site.masters[0].authorize(SshKeyPair.generate().public)
    site.diagnose()
    site.masters[0].authorize(site.key.public)
    site.masters[0].rebuild()

    assert site.diagnose().states["master-0"] == "ok"


def test_known_hosts_is_read_and_never_written(site):
    rsa = keygen(site.home / "host_rsa", "-t", "rsa", "-b", "2048")
    site.cluster(masters=1, bootstrap_options=f"HostKey {site.home}/host_rsa")
    known = f"203.0.113.10 {rsa}192.0.2.20 {SshKeyPair.generate().public}\n"
    (site.home / ".ssh/known_hosts").write_text(known)

    seen = site.diagnose()

    assert seen.states == {"bootstrap": "ok", "master-0": "host-key-changed"}
    assert "known_hosts, line 2" in seen.finding("host-key-changed").explanation
    assert (site.home / ".ssh/known_hosts").read_text() == known


@pytest.fixture
def current_openssh(site):
    skip_without(OPENSSH)
    site.describe().machine("master-0")
    return site.node("bootstrap", "203.0.113.10", program=CURRENT_SSHD)


def test_twenty_checks_in_a_row_earn_no_ban(site, current_openssh):
    case = site.open(login=False)

    states = {Seen(case.check(CancelToken(), "bootstrap")).states["bootstrap"] for _ in range(20)}

    assert states == {"open"}
    assert current_openssh.logged("drop connection") == 0


def test_a_ban_is_not_mistaken_for_a_broken_sshd(site, current_openssh):
    knock = ["socat", "-t0.05", "-", "TCP:203.0.113.10:22"]
    for _ in range(40):
        if (
            b"Not allowed"
            in subprocess.run(knock, input=b"SSH-2.0-x\r\n", capture_output=True).stdout
        ):
            break

    assert site.diagnose().causes == ["ssh-penalty"]


@pytest.mark.parametrize(("crowd", "state"), [(1, "ok"), (2, "timeout")])
def test_a_handshake_that_stalls_is_tried_again_only_in_a_crowd(site, monkeypatch, crowd, state):
    start, calls = Transport.start_client, itertools.count()
    monkeypatch.setattr(Transport, "start_client", lambda *a: next(calls) == 1 or start(*a))
    monkeypatch.setattr("bootmedic.core.ssh.login._A_CROWD", crowd)

    assert site.cluster(masters=1).diagnose(timeout=1).states["master-0"] == state
