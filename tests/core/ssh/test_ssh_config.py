"""Our reading of ssh_config, against that of `ssh -G`, which connects to nothing."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bootmedic.core.model.observation import State
from bootmedic.core.net.stream import Failure
from bootmedic.core.ssh import config_context
from bootmedic.core.ssh import config_network as ssh_config_network
from bootmedic.core.ssh.config import SshConfig
from bootmedic.core.ssh.config_lookup import local_user
from bootmedic.core.ssh.host_config import HostConfig
from tests.support.servers import OPENSSH, skip_without
from tests.support.systems import posix_only

CURRENT_SSH = OPENSSH / "ssh"
SSH = str(CURRENT_SSH) if CURRENT_SSH.exists() else shutil.which("ssh")
INCLUDED = {
    "port.conf": "Port 7",
    "with space": "Port 8",
    "other.conf": "Host other\nPort 9",
    "nested.conf": "Include port.conf",
    "final.conf": "Match final",
    "d/.hidden": "Port 10",
    "d/10-first": "Port 11",
    "d/20-second": "Port 12\nUser second",
}
# Each is asked about the host `web`. A semicolon and a space stand for a line break.
CONFIGS = [
    "",
    "Port 1; Port 2; Host web; Port 3; User me",
    "Host other; Port 1; Host db web; Port 2; Host *; Port 3; User me",
    "Host w?b; Port 1",
    "Host we; Port 1; Host [w]eb w.b db,web; Port 2",
    "Host * !web; Port 1; Host !db; Port 2; Host !db *; Port 3",
    "Host WEB; Port 1",
    "hOsT web; PORT 1; hostNAME Web.Example.COM; User Me",
    "Host=web; Port = 1; User\t=me; \tHostName= example.com  ",
    '"Port" 1',
    "# Port 1;   # Port 2; Port 3 # four; User a#b",
    "Host db # web; Port 1",
    "Host web\r; Port 1\r; ProxyCommand nc example.com 22\r",
    'Host "web"; User "a b"; IdentityFile \'/a b\'; IdentityFile /c\\ d; IdentityFile /e"f g"h',
    "User DOMAIN\\me",
    "User a\u00a0b",
    "Port +023",
    "Port ssh; Port 1",
    "ConnectTimeout 1m30",
    "ConnectTimeout none; ConnectTimeout 4",
    "HostName %h.example.com",
    "HostName 2001:DB8:0::1",
    "HostName fe80::1%%ETH0",
    "HostName db; Host db; Port 1",
    "HostKeyAlias Alias; UserKnownHostsFile /%k",
    "Port 023; User me; UserKnownHostsFile /%C /%h-%n-%p-%r-%u /%i-%L-%l-%k-%%",
    "UserKnownHostsFile ${HOME}/a /b; UserKnownHostsFile /c",
    "UserKnownHostsFile none",
    "IdentitiesOnly True; IdentitiesOnly no",
    "IdentitiesOnly no; IdentitiesOnly yes",
    "IdentityFile /a; Host web; IdentityFile /b; IdentityFile /a; Host db; IdentityFile /c",
    "CertificateFile /a; Host *; CertificateFile /b",
    "IdentityFile none",
    "ProxyJump me@a:2,b,[2001:db8::1]:3",
    "ProxyJump a # comment",
    "ProxyJump a#comment",
    "Host web; ProxyJump a; Host a; HostName 192.0.2.1; ProxyJump b",
    "Host web; ProxyJump none; Host *; ProxyJump a",
    "ProxyJump a; ProxyCommand nc b 22",
    "ProxyCommand nc b 22; ProxyJump a",
    "ProxyCommand NONE; ProxyJump a; ProxyCommand nc b 22",
    "ProxyJump none; ProxyCommand nc b 22",
    "ProxyCommand=sh -c 'a  \"b\"' # kept",
    "Include port.conf",
    "Include ~/.ssh/port.conf",
    'Include missing "with space" port.conf',
    "Include d/*",
    "Include d",
    "Include nested.conf",
    "Include other.conf; Port 1",
    "Host db; Include port.conf; Host web; User me",
    "Host web; Include other.conf port.conf",
    "Host db; Include final.conf; Match canonical; Port 1",
    "Match all; Port 1",
    "Match !all; Port 1",
    "Match host db,W*; Port 1",
    "Match host=web; Port 1",
    "Match host *,!web; Port 1; Match !host db; Port 2",
    "HostName db; Match host web; Port 1; Match host db originalhost web; Port 2",
    "Match user me; Port 1; Match all; User me; Match user me; Port 2",
    "User me; Match localuser me; Port 1; Match localuser *; Port 2",
    "Match canonical; Port 1",
    "Match final; Port 1; User late; HostName db; Match all; User early",
    "Host db; Port 1; Host web; HostName db; Match final all; IdentityFile /a",
    "Match exec false; Port 1; Match !exec false; Port 2",
    'HostName Db; Match exec "test %h-%n-%p-%k = Db-web-22-Db"; Port 1',
    "Host db; Port 1; Match all; HostName db; CanonicalizeHostname yes",
    "Host db; Port 1; Match all; HostName db; CanonicalizeHostname false",
    "Match canonical; Port 1; Match all; CanonicalizeHostname ALWAYS; CanonicalDomains none",
    "HostName 192.0.2.1; CanonicalizeHostname yes; CanonicalDomains example.com; Host 192*; Port 1",
]
CANONICAL = "CanonicalizeHostname yes; CanonicalDomains a.example.com B.example.com."
CONFIGS_SINCE_10 = [
    "Include ${INCLUDED}",
    "User %u-${INCLUDED}",
    "ProxyJump a,me@b:2; UserKnownHostsFile /%j /%C",
    "Match tagged *; Port 1; Match all; Tag t; Match tagged t; Port 2",
    'Match command *; Port 1; Match command "" sessiontype shell; Port 2',
    "Match !final host db; Match canonical; Port 1",
    "Match localnetwork 192.0.2.0/24; Port 1; Match localnetwork 2001:db8::/32,127.0.0.0/8; Port 2",
    "Match !localnetwork 127.0.0.1; Port 1; Match !localnetwork 192.0.2.0/24; Port 2",
]


@pytest.fixture
def read(home, monkeypatch):
    monkeypatch.setenv("INCLUDED", "port.conf")
    monkeypatch.setenv("SHELL", "/bin/sh")

    def write(content, **options):
        for name, lines in {**INCLUDED, "config": content.replace("; ", "\n")}.items():
            path = home / ".ssh" / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(lines.encode() + b"\n")
            path.chmod(0o600)
        return SshConfig(home, **options)

    return write


def openssh_reads(home, *arguments, since=9):
    if not SSH or os.name != "posix":
        pytest.skip("needs a POSIX system's ssh")
    version = subprocess.run([SSH, "-V"], capture_output=True, text=True).stderr
    if int(re.search(r"\d+", version)[0]) < since:
        skip_without(OPENSSH)
    command = [SSH, "-G", "-F", home / ".ssh/config", *arguments]
    output = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    pairs = [line.partition(" ")[::2] for line in output.splitlines()]
    one = dict(pairs)

    def files(names):
        # ssh lists its defaults too, under the account's home rather than $HOME.
        own = (name for name in names if name != "none" and not name.startswith("~/.ssh/id_"))
        return tuple(home / ".ssh" / Path(n).name if "/.ssh/" in n else Path(n) for n in own)

    return HostConfig(
        hostname=one["hostname"],
        port=int(one["port"]),
        user=one["user"],
        proxy_jump=one.get("proxyjump"),
        proxy_command=one.get("proxycommand"),
        identity_files=files(value for key, value in pairs if key == "identityfile"),
        certificate_files=files(value for key, value in pairs if key == "certificatefile"),
        identities_only=one["identitiesonly"] == "yes",
        host_key_alias=one.get("hostkeyalias"),
        known_hosts_files=files(one["userknownhostsfile"].split()),
        disabled_known_hosts_files=(home / ".ssh/known_hosts", home / ".ssh/known_hosts2")
        * (one["userknownhostsfile"] == "none"),
        connect_timeout=None if one["connecttimeout"] == "none" else int(one["connecttimeout"]),
    )


@pytest.mark.parametrize("content", CONFIGS + CONFIGS_SINCE_10)
def test_a_config_is_read_as_openssh_reads_it(read, home, content):
    config = read(content)

    since = 10 if content in CONFIGS_SINCE_10 else 9
    assert config.lookup("web") == openssh_reads(home, "web", since=since)
    assert config.warnings == []


@pytest.mark.parametrize("name", ["Web", "192.0.2.7", "2001:db8::7"])
def test_a_given_user_and_port_outrank_the_config(read, home, name):
    config = read("User me; Port 1; Match user core; HostKeyAlias a; Host Web *7; ProxyJump j")

    assert config.lookup(name, "core", 2) == openssh_reads(home, "-l", "core", "-p", "2", name)


def test_tokens_that_ssh_expands_only_when_it_connects(read, home):
    found = read(
        "HostName 192.0.2.1; User me; IdentityFile ~/%r@%h; CertificateFile %d/${INCLUDED}; "
        "ProxyCommand nc %h %p %n 100%%"
    ).lookup("web")

    assert found.identity_files == (home / "me@192.0.2.1",)
    assert found.certificate_files == (home / "port.conf",)
    assert found.proxy_command == "nc 192.0.2.1 22 web 100%"
    assert "nc 192" not in repr(found)
    assert read("User me; ProxyJump %r@gate-%n").lookup("web").proxy_jump == "me@gate-web"


class Dns:
    def __init__(self, *names):
        self.names, self.asked = names, []

    def resolve(self, name):
        self.asked.append(name)
        if name not in self.names:
            raise Failure(State.DNS, "unknown")
        return ["192.0.2.1"]


@pytest.mark.parametrize(
    ("first", "name", "hostname", "lookups"),
    [
        ("", "web", "web.b.example.com", 2),
        ("", "db", "db", 2),
        ("", "web.b.example.com.", "web.b.example.com", 1),
        ("", "web.x.y", "web.x.y", 0),
        ("CanonicalizeMaxDots 2", "web.x.y", "web.x.y", 2),
        ("ProxyJump j", "web", "web", 0),
        ("ProxyJump j; CanonicalizeHostname always", "web", "web.b.example.com", 2),
        ("CanonicalizeHostname no", "web", "web", 0),
    ],
)
def test_a_name_is_tried_in_each_canonical_domain_once(read, first, name, hostname, lookups):
    dns = Dns("web.b.example.com.")
    config = read(f"{first}; {CANONICAL}; Host *.example.com; Port 1", dialer=dns)

    assert (config.hostname_of(name), dns.asked) == (name, [])
    found = config.lookup(name)
    assert (found.hostname, found.port) == (hostname, 22 if hostname == name else 1)
    assert (config.lookup(name), len(dns.asked), config.warnings) == (found, lookups, [])


def test_no_name_is_looked_up_offline_or_after_dns_has_been_slow(read, monkeypatch):
    dns = Dns("web.a.example.com.")
    assert read(CANONICAL, dialer=dns, may_run=False).lookup("web").hostname == "web"

    monkeypatch.setattr(ssh_config_network, "_LOOKUP_SECONDS", 0)
    config = read(f"{CANONICAL}; CanonicalizePermittedCNAMEs *:*", dialer=dns)

    assert (config.lookup("web").hostname, dns.asked) == ("web", [])
    slow, cnames = (warning.detail for warning in config.warnings)
    assert "DNS is slow" in slow and "not supported" in cnames


def test_another_users_home(read):
    account = pytest.importorskip("pwd").getpwuid(0)

    found = read(f"IdentityFile ~{account.pw_name}/k; IdentityFile ~no-one/k").lookup("web")

    assert found.identity_files == (Path(account.pw_dir, "k"), Path("~no-one/k"))


@pytest.mark.parametrize("line", ["Match host = web", "Match host =web", "Match host= web"])
def test_spaces_around_equals_in_a_match_as_openssh_9_allows(read, line):
    assert read(f"{line}; Port 1").lookup("web").port == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_forgiven_although_ssh_refuses_it(home, encoding):
    (home / ".ssh/config").write_bytes("Host web\r\nPort 1\r\n".encode(encoding))

    config = SshConfig(home)

    assert (config.lookup("web").port, config.lookup("db").port, config.warnings) == (1, 22, [])


@pytest.mark.parametrize(
    "bad",
    [
        "Port",
        "Port 0",
        "Port 65536",
        "Port twenty",
        pytest.param("Port " + "9" * 5000, id="endless port"),
        "ConnectTimeout soon",
        "ConnectTimeout 9999999999w",
        "IdentitiesOnly maybe",
        'HostName ""',
        'User "open',
        "!?",
        "Host; Port 1",
        'Host "web; Port 1',
        "Match; Port 1",
        "Match !host; Port 1",
        "Match exec; Port 1",
        "Match !localnetwork 192.0.2.1/24; Port 1",
        "Match !version OpenSSH_9*; Port 1",
        "CanonicalizeMaxDots many",
        "Include config",
        "Include ../.ssh/config ../.ssh/./config ../.ssh/d/../config",
        "Include %h.conf",
    ],
)
def test_a_bad_line_costs_only_itself_and_is_named(read, home, bad):
    expected = read("Port 5").lookup("web")

    config = read(f"{bad}; Host *; Port 5")

    assert config.lookup("web") == config.lookup("web") == expected
    (warning,) = config.warnings
    assert str(home / ".ssh/config") in str(warning) and "line 1" in str(warning)


def test_includes_stop_at_the_depth_where_ssh_gives_up(read, home):
    for depth in range(30):
        (home / f".ssh/{depth}").write_text(f"Include {depth + 1}\nIdentityFile /{depth}")

    config = read("Include 0")

    assert len(config.lookup("web").identity_files) == 16
    assert ["too deeply" in warning.detail for warning in config.warnings] == [True]


PIECES = "Host Match Port User HostName ProxyJump IdentityFile Include ConnectTimeout final host"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*(f"\n{p} " for p in PIECES.split()), *" \"'\\=#%!~,\0é1hj"])))
def test_no_config_crashes_the_reader(read, pieces):
    found = read("".join(pieces), may_run=False).lookup("web")

    assert found.hostname and found.user and 0 < found.port < 65536


def test_many_stars_are_matched_without_backtracking(read):
    assert read(f"Host {'*a' * 30}b; Port 1").lookup("a" * 60).port == 22


@pytest.mark.parametrize(
    ("line", "may_run", "runs"),
    [("exec", True, 1), ("host db exec", True, 0), ("exec", False, 0), ("!exec", False, 0)],
)
def test_a_command_runs_once_and_only_when_allowed_and_needed(read, home, line, may_run, runs):
    log = home / "ran"
    log.touch()
    config = read(f'Match {line} "echo ran >> {log}"; Port 1', may_run=may_run)

    assert {config.lookup(name).port for name in ("web", "app")} == {1 if runs else 22}
    assert log.read_text().count("ran") == runs


@posix_only
def test_a_command_runs_in_the_users_shell(read, home, monkeypatch):
    shell = home / "shell"
    shell.write_text('#!/bin/sh\ntest "$2" = "only mine knows this"\n')
    shell.chmod(0o700)
    monkeypatch.setenv("SHELL", str(shell))

    assert read('Match exec "only mine knows this"; Port 1').lookup("web").port == 1


@posix_only
def test_a_command_that_hangs_skips_its_block_with_a_warning(read, monkeypatch):
    monkeypatch.setattr(config_context, "_EXEC_SECONDS", 0.05)
    config = read('Match !exec "exec sleep 30"; Port 1')

    assert config.lookup("web").port == 22
    assert "took too long" in config.warnings[0].detail


def test_the_system_file_comes_second_and_includes_from_its_own_folder(read, tmp_path):
    (tmp_path / "ssh_config").write_text("Include port.conf")
    (tmp_path / "port.conf").write_text("User system\nPort 99")

    found = read("User me; Host db", system_file=tmp_path / "ssh_config").lookup("web")

    assert (found.user, found.port) == ("me", 99)


def test_no_config_gives_the_defaults(home):
    found = SshConfig(home).lookup("Web")

    assert (found.hostname, found.port, found.user) == ("web", 22, local_user())


def test_aliases_are_the_names_spelt_in_full(read):
    assert read("Host a b* !c; Include other.conf; Host a d").aliases() == ["a", "other", "d"]


def test_a_nul_is_dropped_as_in_any_text(read):
    assert read("IdentityFile a\0b").lookup("web") == read("IdentityFile ab").lookup("web")
