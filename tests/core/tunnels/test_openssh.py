"""What is exported is run by real OpenSSH."""

import os
import shlex
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.core.tunnels.openssh import save_ssh_config, ssh_command, ssh_config
from bootmedic.core.tunnels.quoting import Shell
from tests.support.cluster_files import write_key
from tests.support.servers import OPENSSH, skip_without

CLIENTS = {"packaged": shutil.which("ssh"), "current": OPENSSH / "ssh"}


class OpenSsh:
    """ssh ignores $HOME, so a wrapper keeps every nested one to the test's own files."""

    def __init__(self, home, program):
        self.home, self.program = home, program
        self.known_hosts = home / "known_hosts"
        self.users_config = home / ".ssh/config"
        self.defaults = (
            f"\nHost *\n UserKnownHostsFile {self.known_hosts}\n BatchMode yes\n"
            " StrictHostKeyChecking accept-new\n IdentityFile none\n ConnectTimeout 20\n"
        )
        (home / "bin").mkdir()
        (home / "bin/ssh").write_text(f'#!/bin/sh\nexec {program} -F {home}/usual "$@"\n')
        (home / "bin/ssh").chmod(0o755)

    def run(self, line):
        (self.home / "usual").write_text(f"Include {self.users_config}{self.defaults}")
        variables = {"PATH": f"{self.home}/bin:{os.environ['PATH']}", "SHELL": "/bin/sh"}
        done = subprocess.run(line, shell=True, env=variables, capture_output=True, timeout=60)
        assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"
        return done.stdout.decode().strip()

    def with_config(self, export, words):
        (self.home / "exported").write_text(export.text + self.defaults)
        return self.run(f"{self.program} -F {self.home}/exported {words}")


@pytest.fixture
def ssh(home, request):
    program = CLIENTS[getattr(request, "param", "packaged")]
    if program == CLIENTS["current"]:
        skip_without(OPENSSH)
    if not program:
        pytest.skip("needs OpenSSH's ssh")
    return OpenSsh(home, program)


def checked(site, **options):
    case = site.open(**options)
    case.check(CancelToken())
    return case


@pytest.mark.parametrize("ssh", CLIENTS, indirect=True)
def test_two_jumps_with_three_awkward_keys_a_port_and_ipv6(site, ssh):
    site.describe().machine("bootstrap")
    pairs = SshKeyPair.generate(), SshKeyPair.generate()
    names = 'it\'s 100%h "mine" $HOME \\ #1', "a b; `c` 'd' \"e\""
    files = [write_key(site.home / name, pair) for name, pair in zip(names, pairs, strict=True)]
    files.append(site.key_file.rename(site.home / "cluster %p key"))
    site.host(
        "gate", "203.0.113.5", "2001:db8:2::5", keys=[pairs[0].public], options="Port 22\nPort 2222"
    )
    site.host("deep", "2001:db8:2::6", "198.51.100.6", keys=[pairs[1].public])
    site.node("master-0", "198.51.100.20")
    case = checked(site, jump="core@203.0.113.5:2222,core@[2001:db8:2::6]", key_files=tuple(files))

    command, config = ssh_command(case, "master-0"), ssh_config(case)

    assert ssh.run(f"{command.text} hostname") == "master-0"
    assert ssh.with_config(config, "demo-master-0 hostname") == "master-0"
    assert not command.notes
    known = [line.split()[0] for line in ssh.known_hosts.read_text().splitlines()]
    assert known == ["[203.0.113.5]:2222", "2001:db8:2::6", f"{case.directory.key}-master-0"]


def test_a_proxy_command_is_used_and_never_copied(site, ssh):
    site.cluster(masters=1, public=None).bastion()
    site.ssh_config(
        "Host gate\n HostName gate.example.com\n User core\n"
        " ProxyCommand env PASSWORD=hunter2 socat - TCP:203.0.113.5:22\n"
        "Host 192.0.2.*\n ProxyJump gate\n"
    )
    case = checked(site)

    command, config = ssh_command(case, "master-0"), ssh_config(case)

    assert "hunter2" not in command.text + config.text
    assert ssh.run(f"{command.text} hostname") == "master-0"
    assert ssh.with_config(config, "demo-master-0 hostname") == "master-0"
    ssh.users_config.write_text(f"Include {ssh.home}/exported\n{ssh.users_config.read_text()}")
    assert ssh.run("ssh demo-gate hostname") == "bastion"


def test_a_dead_route_in_the_users_config_is_overruled(site, ssh):
    site.cluster(masters=1)
    site.ssh_config("Host *\n ProxyCommand false\n Port 2200\n")
    case = checked(site)

    assert ssh.run(f"{ssh_command(case, 'master-0').text} hostname") == "master-0"
    save_ssh_config(ssh_config(case), ssh.home / "saved")
    ssh.users_config.write_text(f"Include {ssh.home}/saved\n{ssh.users_config.read_text()}")
    assert ssh.run("ssh demo-master-0 hostname") == "master-0"


def test_a_node_as_the_jump(site, ssh):
    site.describe().machine("bootstrap")
    site.node("master-0", "203.0.113.20", "192.0.2.20")
    site.node("master-1", "192.0.2.21")

    config = ssh_config(checked(site))

    assert "ProxyJump demo-master-0" in config.text
    assert ssh.with_config(config, "demo-master-1 hostname") == "master-1"


def test_offline_it_gives_the_likely_route_and_says_so(site, ssh):
    site.cluster(masters=1, metadata={"name": "Demo\n ProxyCommand *"})

    config = ssh_config(site.open(offline=True))

    assert "not known to work (not checked)" in config.notes[0]
    assert ssh.with_config(config, f"{config.example_alias} hostname") == "master-0"


def test_an_imported_key_gets_a_note(site):
    case = site.cluster(masters=1).open()
    case.keys.import_file(site.key_file)
    site.key_file.unlink()
    case.reload(CancelToken())
    case.check(CancelToken())

    (note,) = ssh_config(case).notes

    assert "only in bootmedic's keyring" in note


def test_a_key_that_ssh_cannot_read_gets_a_note(site):
    site.cluster(masters=0)
    site.key_file.chmod(0o644)
    assert "chmod 600" in ssh_command(checked(site), "bootstrap").notes[0]

    site.key_file.unlink()
    command = ssh_command(checked(site), "bootstrap")

    assert "only in the installer's state file" in command.notes[0]
    assert " -i " not in command.text


@pytest.mark.parametrize(
    ("proxy", "ncat", "expected"),
    [
        ("http://203.0.113.9:3128", None, "nc -X connect -x 203.0.113.9:3128"),
        ("socks5://[2001:db8::9]", None, "nc -X 5 -x '[2001:db8::9]:1080'"),
        ("socks5://203.0.113.9", "ncat", "ncat --proxy 203.0.113.9:1080 --proxy-type socks5"),
        ("http://me@203.0.113.9", None, "ncat --proxy 203.0.113.9:3128 --proxy-type http"),
    ],
)
def test_a_proxy_becomes_a_netcat(site, ssh, monkeypatch, proxy, ncat, expected):
    site.describe().machine("bootstrap", "203.0.113.10")
    monkeypatch.setattr(shutil, "which", lambda name: ncat)

    config = ssh_config(site.open(offline=True, proxy=proxy))

    assert f"proxycommand {expected} 203.0.113.10 22" in ssh.with_config(
        config, "-G demo-bootstrap"
    )
    assert ("NCAT_PROXY_AUTH" in config.text) == ("@" in proxy)


def test_saving_replaces_only_an_earlier_export(site):
    site.describe().machine("bootstrap", "203.0.113.10")
    site.ssh_config("Host mine\n")
    case = site.open(offline=True)
    config = ssh_config(case)

    save_ssh_config(config, site.home / "out"), save_ssh_config(config, site.home / "out")
    with pytest.raises(UnusableInput, match="not written by bootmedic"):
        save_ssh_config(config, site.home / ".ssh/config")
    with pytest.raises(UnusableInput, match="could not be written"):
        save_ssh_config(config, site.home / "absent/out")

    assert (site.home / "out").read_text() == config.text
    assert (site.home / ".ssh/config").read_text() == "Host mine\n"


words = st.lists(st.text("a '\"\\$%`&!", max_size=6), min_size=1, max_size=4)


@given(words)
def test_posix_quoting_survives_the_shell(words):
    assert shlex.split(Shell.POSIX.join(words)) == words


@given(words)
def test_windows_quoting_agrees_with_the_standard_library(words):
    spaced = [f" {word}" for word in words]  # it quotes only words that hold a space

    assert Shell.WINDOWS.join(spaced) == subprocess.list2cmdline(spaced)


def test_powershell_is_told_to_keep_out_only_when_it_would_interfere():
    assert Shell.WINDOWS.typed(["ssh", "-i", "C:/a & b", "me@h"]) == 'ssh -i "C:/a & b" me@h'
    assert Shell.WINDOWS.typed(["ssh", 'a "b"', "$c"]) == r'ssh --% "a \"b\"" "$c"'
