"""The user's SSH agents."""

import errno
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import paramiko
from paramiko.agent import AgentSSH

from bootmedic.core.concurrency import spawn

PAGEANT = "Pageant"
OPENSSH_PIPE = r"\\.\pipe\openssh-ssh-agent"

_LIST_SECONDS = 1.5
_SIGN_SECONDS = 60  # it may be waiting for a touch or a confirmation
_LIST, _LISTED = bytes([11]), 12
_MOST_KEYS = 2048  # as in OpenSSH
_TROUBLE = (OSError, ValueError, TypeError, paramiko.SSHException)


class _Agent(AgentSSH):
    """An agent client that connects for each request: paramiko's has no lock and no timeout."""

    def __init__(self, connect: Callable[[float], Any]) -> None:
        super().__init__()
        self._connect_within = connect
        self._lock = threading.Lock()

    def listed(self) -> Iterator[paramiko.AgentKey]:
        """Yield the agent's keys, skipping a bad one, for which paramiko would lose them all."""
        kind, answer = self._send_message(_LIST, _LIST_SECONDS)
        for _ in range(min(answer.get_int(), _MOST_KEYS) if kind == _LISTED else 0):
            blob, comment = answer.get_binary(), answer.get_binary().decode(errors="replace")
            with suppress(*_TROUBLE):
                yield paramiko.AgentKey(self, blob, comment)

    def _send_message(self, message: Any, seconds: float = _SIGN_SECONDS) -> Any:
        with self._lock:
            # A pipe and Pageant know no timeouts, so the wait for the thread is the limit.
            return spawn(partial(self._exchange, message, seconds), "agent").result(seconds)

    def _exchange(self, message: Any, seconds: float) -> Any:
        once: Any = AgentSSH()
        with closing(self._connect_within(seconds)) as once._conn:
            return once._send_message(message)


class _Pipe:
    def __init__(self, name: str, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            try:
                file = Path(name).open("r+b", buffering=0)  # noqa: SIM115 (closed by `close`)
                break
            except OSError as error:  # EINVAL: it is busy with another client
                if error.errno != errno.EINVAL or time.monotonic() > deadline:
                    raise
            time.sleep(0.05)
        self.send, self.recv, self.close = file.write, file.read, file.close


def _connect(place: str, seconds: float) -> Any:
    if _is_pipe(place):
        return _Pipe(place, seconds)
    if sys.platform == "win32":
        from paramiko import win_pageant

        return win_pageant.PageantConnection()
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        connection.connect(place)
    except OSError:
        connection.close()
        raise
    return connection


def _is_pipe(place: str) -> bool:
    return place.replace("/", "\\").lower().startswith("\\\\.\\pipe\\")


def agent_places(configured: Sequence[str], platform: str = sys.platform) -> list[str]:
    """List the agents' addresses. On Windows skip sockets, which only Git Bash can use."""
    named = [place for place in (*configured, os.environ.get("SSH_AUTH_SOCK")) if place]
    if platform == "win32":
        named = [*filter(_is_pipe, named), OPENSSH_PIPE, PAGEANT]
    return list(dict.fromkeys(named))


def agent_keys(configured: Sequence[str] = ()) -> tuple[paramiko.AgentKey, ...]:
    """Return the keys of the usual and the configured agents, skipping any that is silent."""
    keys: dict[bytes, paramiko.AgentKey] = {}
    for place in agent_places(configured):
        with suppress(*_TROUBLE):
            for key in _Agent(partial(_connect, place)).listed():
                keys.setdefault(key.blob, key)
    return tuple(keys.values())
