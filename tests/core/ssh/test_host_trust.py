"""Certificates, revocation and strictness, against real OpenSSH and beside the real ssh."""

import json
import os
import subprocess
import time

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.practice.pki import SshKeyPair
from tests.support.program import PROGRAM, bootmedic, diagnose
from tests.support.typist import Typist
from tests.support.waiting import wait_until

ADDRESS = "203.0.113.5"
JUMP = f"core@{ADDRESS}"
STOPPED = "host-key-changed"
STRICT = "StrictHostKeyChecking yes\n"
PASSWORD = "correct horse"


def keygen(*arguments):
    return subprocess.check_output(["ssh-keygen", "-q", *map(str, arguments)], text=True)


class Gate:
    """A bastion, an authority, and the user's files."""

    def __init__(self, site, options="", keys=None):
        self.site = site
        site.describe()
        certificate = site.lab.folder / "bastion/host_key-cert.pub"
        self.host = site.bastion(options=f"HostCertificate {certificate}\n{options}", keys=keys)
        self.key = self.host.root / "host_key"
        self.known_hosts = site.home / ".ssh/known_hosts"
        self.config = site.home / ".ssh/config"
        self.config.touch()
        self.authority = self.new_key("authority")
        self.rekey()

    def new_key(self, name, kind="ed25519", *more):
        file = self.host.root / name
        file.unlink(missing_ok=True)
        keygen("-t", kind, "-N", "", "-f", file, *more)
        return file

    def rekey(self, *kind):
        self.new_key("host_key", *kind)
        (self.host.root / "host_key-cert.pub").unlink(missing_ok=True)
        self.host.start_sshd()

    def certify(self, *options, by=None):
        options = options or ("-h", "-n", ADDRESS)
        keygen("-s", by or self.authority, "-I", "gate", *options, f"{self.key}.pub")
        self.host.start_sshd()

    def know(self, start, key):
        with self.known_hosts.open("a") as file:
            file.write(f"{start} {key.with_suffix('.pub').read_text()}")

    @property
    def fingerprint(self):
        return keygen("-l", "-f", f"{self.key}.pub").split()[1]

    def seen(self, user=None, jump=JUMP):
        return self.site.diagnose(jump=jump, prompter=user)

    def state(self, user=None):
        return self.seen(user).states[ADDRESS]

    def ssh_gets_in(self, port=22):
        files = f"-F {self.config} -i {self.site.key_file} -o UserKnownHostsFile={self.known_hosts}"
        options = "-o BatchMode=yes -o UpdateHostKeys=no -o GlobalKnownHostsFile=none"
        command = f"ssh -n {files} {options} -p {port} {JUMP} true 2>&1 && echo in || true"
        return self.site.lab.laptop.sh(command).split()[-1:] == ["in"]


@pytest.fixture
def gate(site):
    return Gate(site)


@pytest.fixture
def certified(gate):
    gate.know("@cert-authority 203.0.113.*", gate.authority)
    return gate


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_a_certified_host_passes_the_strictest_setting_and_may_change_its_key(gate, kind):
    gate.config.write_text(STRICT)
    gate.know("@cert-authority 203.0.113.*", gate.new_key("authority", kind))
    for _ in range(2):
        gate.rekey(kind)
        gate.certify("-h", "-n", f"gate.example.com,{ADDRESS}", "-V", "-1h:+1h")

        assert gate.state() == "ok" and gate.ssh_gets_in()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (f"-h -n {ADDRESS} -V -2h:-1h", "has expired"),
        (f"-h -n {ADDRESS} -V +1h:+2h", "is not valid yet"),
        ("-h -n 203.0.113.55", f"is not for the name {ADDRESS}"),
        (f"-h -n {ADDRESS} -O critical:new@example.com=x", "has a critical option"),
        (f"-h -n {ADDRESS} -t ssh-rsa", "is signed with ssh-rsa"),
    ],
)
def test_a_flawed_certificate_vouches_for_nothing(gate, options, words):
    gate.know("@cert-authority *", gate.new_key("authority", "rsa", "-b", "2048"))
    gate.certify(*options.split())

    seen = gate.seen()

    assert seen.states[ADDRESS] == STOPPED and gate.host.logins == 0 and not gate.ssh_gets_in()
    assert words in seen.finding("host-key-unconfirmed").explanation
    gate.know(ADDRESS, gate.key)
    assert gate.state() == "ok" and gate.ssh_gets_in()


def test_a_bastion_that_an_authority_covers_needs_that_authoritys_certificate(certified):
    assert "has no certificate" in certified.seen().finding("host-key-unconfirmed").explanation
    assert not certified.ssh_gets_in()
    certified.certify(by=certified.new_key("other"))

    assert "you do not trust" in certified.seen().finding("host-key-unconfirmed").explanation
    assert not certified.ssh_gets_in()


def test_an_authority_vouches_only_for_the_hosts_of_its_line(gate):
    gate.config.write_text(STRICT)
    gate.know(f"@cert-authority *,!{ADDRESS}", gate.authority)
    gate.certify()

    assert gate.state() == STOPPED and not gate.ssh_gets_in()


def test_an_authority_for_every_host_does_not_lock_out_the_clusters_own(site):
    site.cluster(masters=0)
    (site.home / ".ssh/known_hosts").write_text(f"@cert-authority * {site.key.public}\n")

    assert site.diagnose().states["bootstrap"] == "ok"


def test_a_host_that_loses_its_certificate_and_its_key_has_changed(certified):
    certified.certify()
    assert certified.state() == "ok"
    certified.rekey()

    assert certified.seen().finding("host-key-changed")


def test_a_certificate_is_for_the_host_key_alias(gate):
    gate.config.write_text(f"{STRICT}HostKeyAlias gate.example.com\n")
    gate.know("@cert-authority *.example.com", gate.authority)
    gate.certify()
    assert gate.state() == STOPPED and not gate.ssh_gets_in()
    gate.certify("-h", "-n", "gate.example.com")

    assert gate.state() == "ok" and gate.ssh_gets_in()


@pytest.mark.parametrize("marker", ["", "@cert-authority"])
def test_a_line_without_the_port_vouches_on_another_port(site, marker):
    gate = Gate(site, "Port 22\nPort 2222")
    gate.config.write_text(STRICT)
    gate.know(f"{marker} {ADDRESS}", gate.authority if marker else gate.key)
    gate.certify()

    assert gate.seen(jump=f"{JUMP}:2222").states[ADDRESS] == "ok" and gate.ssh_gets_in(2222)


@pytest.mark.parametrize("what", ["key", "authority"])
@pytest.mark.parametrize("where", ["known_hosts", "list", "krl"])
def test_a_revoked_key_or_authority_can_never_be_trusted(certified, what, where):
    gate, file = certified, certified.site.home / "revoked"
    gate.certify()

    def revoke(key):
        gate.config.write_text("" if where == "known_hosts" else f"RevokedHostKeys {file}\n")
        if where == "krl":
            keygen("-k", "-f", file, f"{key}.pub")
        elif where == "list":
            file.write_text(f"# ours\n{key.with_suffix('.pub').read_text()}")
        else:
            gate.know("@revoked *", key)

    revoke(gate.new_key("other"))
    assert gate.state() == "ok" and gate.ssh_gets_in()
    revoke(getattr(gate, what))
    case = gate.site.open(jump=JUMP, prompter=Typist())
    diagnosis = case.check(CancelToken())

    best = diagnosis.snapshot.rows[ADDRESS][1].best
    assert best.state == STOPPED and not gate.ssh_gets_in()
    assert "host-key-forbidden" in [finding.id for finding in diagnosis.findings]
    with pytest.raises(UnusableInput, match="is revoked in"):
        case.trust_host_key(best.host_key_change)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("RevokedHostKeys /nowhere/revoked", "cannot be read"),
        ("RequiredRSASize 3072", "2048 bits"),
    ],
)
def test_other_settings_that_rule_a_key_out(gate, setting, words):
    gate.rekey("rsa", "-b", "2048")
    gate.know(ADDRESS, gate.key)
    assert gate.state() == "ok" and gate.ssh_gets_in()
    gate.config.write_text(setting)

    assert words in gate.seen().finding("host-key-forbidden").explanation
    assert not gate.ssh_gets_in()


@pytest.mark.parametrize(
    ("setting", "allowed"),
    [
        ("HostKeyAlgorithms -ssh-ed25519*", False),
        ("HostKeyAlgorithms ssh-ed25519-cert-v01@openssh.com", True),
        ("HostKeyAlgorithms +ssh-rsa", True),
        ("CASignatureAlgorithms rsa-sha2-512", False),
        ("CASignatureAlgorithms -rsa-*", True),
    ],
)
def test_lists_of_algorithms_are_kept_to(certified, setting, allowed):
    certified.certify()
    certified.config.write_text(setting)

    assert (certified.state() == "ok") == certified.ssh_gets_in() == allowed


def test_strict_checking_asks_nothing_and_leads_to_the_trust_command(gate):
    assert gate.state() == "ok"  # a login is no confirmation
    gate.config.write_text(STRICT)
    user, place = Typist(), (gate.site.path, "--jump", JUMP)

    assert gate.state(user) == STOPPED and not user.questions and not gate.ssh_gets_in()
    (found,) = (f for f in diagnose(*place)["findings"] if f["id"] == "host-key-unconfirmed")
    assert "StrictHostKeyChecking yes" in found["explanation"]
    shown = bootmedic("trust", *place, ADDRESS)
    assert shown.returncode == 1 and gate.fingerprint in shown.err and gate.host.logins == 1
    assert bootmedic("trust", *place, ADDRESS, "--fingerprint", gate.fingerprint).returncode == 0
    assert gate.state() == "ok" and not gate.known_hosts.exists()


@pytest.mark.parametrize("seen_before", [False, True])
def test_trust_compares_the_fingerprint_even_where_a_login_would_work(gate, seen_before):
    if seen_before:
        gate.state()
    trust = ("trust", gate.site.path, ADDRESS, "--jump", JUMP, "--fingerprint")

    assert bootmedic(*trust, "SHA256:another").returncode == 1
    assert seen_before or gate.host.logins == 0
    assert bootmedic(*trust, gate.fingerprint).returncode == 0


def test_strictness_for_an_alias_holds_on_the_route_through_the_bootstrap_host(site):
    site.cluster(masters=1)
    site.ssh_config(f"Host first\n HostName 192.0.2.20\n {STRICT}")

    assert site.diagnose().states == {"bootstrap": "ok", "master-0": STOPPED}


def test_ask_shows_the_fingerprint_once_and_a_script_stops(gate):
    gate.config.write_text("StrictHostKeyChecking ask\n")
    no, yes = Typist(trusting=False), Typist()

    assert gate.state() == gate.state(no) == STOPPED and gate.host.logins == 0
    assert gate.state(yes) == gate.state(yes) == gate.state() == "ok"
    assert len(no.reviews) == len(yes.reviews) == 1
    assert gate.fingerprint in yes.reviews[0].verbatim


@pytest.mark.parametrize("value", ["no", "off", "accept-new"])
def test_no_setting_lets_a_changed_key_pass(gate, value):
    gate.config.write_text(f"StrictHostKeyChecking {value}\nUserKnownHostsFile /dev/null\n")
    gate.know(ADDRESS, gate.authority)
    assert gate.seen().finding("host-key-changed")
    gate.known_hosts.unlink()
    assert gate.state() == "ok"
    gate.rekey()

    assert gate.seen().finding("host-key-changed") and gate.host.logins == 1


def test_a_known_hosts_file_that_is_switched_off_vouches_for_nothing(gate):
    gate.know(ADDRESS, gate.key)
    gate.config.write_text(f"{STRICT}UserKnownHostsFile /dev/null\n")
    assert gate.state() == STOPPED
    gate.config.write_text(f"{STRICT}UserKnownHostsFile /dev/null {gate.known_hosts}\n")

    assert gate.state() == "ok"


def wanting_a_password(site, options="PasswordAuthentication yes"):
    gate = Gate(site, options, keys=[SshKeyPair.generate().public])
    gate.host.set_password(PASSWORD)
    gate.host.ask_through_pam(password=True, code=False)
    return gate


@pytest.mark.parametrize(
    "options", ["PasswordAuthentication yes", "UsePAM yes\nKbdInteractiveAuthentication yes"]
)
def test_nothing_typed_goes_to_a_new_host_before_a_yes(site, options):
    gate = wanting_a_password(site, options)
    gate.config.write_text("StrictHostKeyChecking no\n")
    no, yes = Typist(PASSWORD, trusting=False), Typist(PASSWORD, PASSWORD)

    assert "a password or a code" in gate.seen(no).finding("host-key-unconfirmed").explanation
    assert len(no.reviews) == 1 and not no.questions and gate.host.logins == 0
    assert gate.state() == "auth-failed" and not gate.host.logged("Failed password")
    assert gate.state(yes) == gate.state(yes) == "ok"
    (review,) = yes.reviews
    assert gate.fingerprint in review.verbatim


def test_letting_a_key_in_once_earns_a_host_no_password(site):
    gate = wanting_a_password(site)
    gate.host.authorize(site.key.public)
    user = Typist(PASSWORD, trusting=False)
    assert gate.state(user) == "ok" and not user.reviews
    gate.host.authorize()

    assert gate.state(user) == STOPPED and user.reviews and not user.questions


@pytest.mark.parametrize("marker", ["", "@cert-authority"])
def test_a_host_that_known_hosts_vouches_for_gets_its_password_at_once(site, marker):
    gate = wanting_a_password(site)
    gate.know(f"{marker} {ADDRESS}", gate.authority if marker else gate.key)
    gate.certify()
    user = Typist(PASSWORD, trusting=False)

    assert gate.state(user) == "ok" and not user.reviews


@pytest.mark.parametrize("setting", ["", "StrictHostKeyChecking ask"])
def test_a_host_that_hangs_up_while_its_key_is_compared_is_dialled_again(site, setting):
    gate = wanting_a_password(site, "PasswordAuthentication yes\nLoginGraceTime 3")
    gate.config.write_text(setting)
    user = Typist(PASSWORD)

    def slow(question, cancel):
        if question.agreement:
            wait_until(lambda: not site.lab.laptop.sh("ss -Htn state established dport = :22"))
            time.sleep(0.2)
        return user(question, cancel)

    assert gate.state(slow) == "ok" and len(user.reviews) == len(user.questions) == 1


@pytest.mark.parametrize(("answer", "state"), [("", STOPPED), ("y", "ok")])
def test_a_terminal_shows_the_fingerprint_and_waits_for_a_yes(gate, answer, state):
    gate.config.write_text("StrictHostKeyChecking ask\n")
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [PROGRAM, "diagnose", "--json", gate.site.path, "--jump", JUMP]

    done = subprocess.run(command, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE)

    shown = os.read(keyboard, 4096).decode()
    for descriptor in (keyboard, terminal):
        os.close(descriptor)
    assert gate.fingerprint in shown and "Trust this key? [y/N]" in shown
    assert json.loads(done.stdout)["hosts"][0]["ssh"]["state"] == state
