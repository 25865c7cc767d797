"""Finding agents and reading their lists. Logins through one are in reach/test_logins.py."""

import base64
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from paramiko import Message

from bootmedic.core.case.environment import Environment
from bootmedic.core.concurrency import spawn
from bootmedic.core.keys import agent
from bootmedic.core.keys.agent import OPENSSH_PIPE, PAGEANT, agent_keys, agent_places
from bootmedic.core.practice.pki import SshKeyPair
from bootmedic.core.ssh.config import SshConfig
from tests.support.keyring_keys import make_key
from tests.support.systems import posix_only
from tests.support.waiting import wait_until


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


@pytest.fixture
def sockets(stack):
    """Short, since macOS allows a socket's path 104 bytes."""
    return Path(stack.enter_context(tempfile.TemporaryDirectory()))


def listener(stack, path):
    server = stack.enter_context(socket.socket(socket.AF_UNIX))
    server.bind(str(path))
    server.listen()
    return server


@posix_only
def test_the_agent_that_ssh_config_names_is_asked_too(stack, sockets, home, monkeypatch):
    for name in ("usual", "named"):
        make_key(home / name, comment=name)
        command = ["ssh-agent", "-D", "-a", sockets / name]
        stack.callback(
            stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL)).terminate
        )
        wait_until((sockets / name).exists)
        own = os.environ | {"SSH_AUTH_SOCK": str(sockets / name)}
        subprocess.run(["ssh-add", "-q", home / name], env=own, check=True)
    monkeypatch.setenv("SSH_AUTH_SOCK", str(sockets / "usual"))
    (home / ".ssh/config").write_text(f'Host *\n IdentityAgent "{sockets}/named"\n')

    keys = Environment.real().key_sources.agent()

    assert [key.comment for key in keys] == ["named", "usual"]
    for key in keys:
        signature = Message(bytes(key.sign_ssh_data(b"data")))
        assert key.inner_key.verify_ssh_sig(b"data", signature)


def test_identity_agent_is_spelt_as_openssh_allows(home, monkeypatch):
    monkeypatch.setenv("PLACE", "/run/a")
    words = ('"~/Group Containers/s"', "%d/s", "$PLACE", "${PLACE}/s", "none", "SSH_AUTH_SOCK")
    (home / ".ssh/config").write_text("".join(f"IdentityAgent {word}\n" for word in words))

    assert SshConfig(home).agents() == [
        f"{home}/Group Containers/s",
        f"{home}/s",
        "/run/a",
        "/run/a/s",
    ]


@posix_only
def test_an_odd_key_or_comment_costs_no_other_key(stack, sockets, home):
    blob = base64.b64decode(make_key(home / "key").split()[1])
    answer = Message().add_byte(b"\x0c").add_int(2)
    odd = Message().add_string("ecdsa-sha2-nistp256").add_string("nistp256").add_string("no point")
    answer.add_string(odd.asbytes()).add_string("odd")
    answer.add_string(blob).add_string("clé".encode("cp1252"))
    server = listener(stack, sockets / "s")

    def serve():
        with server.accept()[0] as client:
            client.recv(5)
            client.sendall(Message().add_string(answer.asbytes()).asbytes())

    spawn(serve, "agent")

    assert [(k.blob, k.comment) for k in agent_keys([str(sockets / "s")])] == [(blob, "cl\ufffd")]


@posix_only
def test_a_silent_or_absent_agent_holds_no_keys(stack, sockets, monkeypatch):
    monkeypatch.setattr(agent, "_LIST_SECONDS", 0.05)
    listener(stack, sockets / "silent")

    assert agent_keys([str(sockets / "silent"), str(sockets / "absent")]) == ()


if sys.platform == "win32":

    def test_an_agent_on_a_named_pipe():
        import _winapi
        import msvcrt

        name = rf"\\.\pipe\bootmedic-test-{os.getpid()}"
        pipe = _winapi.CreateNamedPipe(name, _winapi.PIPE_ACCESS_DUPLEX, 0, 1, 999, 999, 0, 0)
        blob = base64.b64decode(SshKeyPair.generate().public.split()[1])
        answer = Message().add_byte(b"\x0c").add_int(1).add_string(blob).add_string("piped")

        def serve():
            with suppress(OSError):  # the client came first
                _winapi.ConnectNamedPipe(pipe, False)
            with os.fdopen(msvcrt.open_osfhandle(pipe, 0), "r+b", 0) as client:
                client.read(5)
                client.write(Message().add_string(answer.asbytes()).asbytes())
                client.read(1)

        spawn(serve, "agent")

        assert (blob, "piped") in [(key.blob, key.comment) for key in agent_keys([name])]


def test_on_windows_both_agents_are_asked_and_any_named_pipe(monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", "/tmp/ssh-of-git-bash/agent.1")
    named = "//./pipe/pageant.me.1234"

    assert agent_places([named], "win32") == [named, OPENSSH_PIPE, PAGEANT]
    assert agent_places([""], "darwin") == ["/tmp/ssh-of-git-bash/agent.1"]
