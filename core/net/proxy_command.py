"""Presents a ProxyCommand from the user's own ssh_config as a stream."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

from bootmedic.core.concurrency import children, spawn
from bootmedic.core.concurrency.loop import in_thread, result_of
from bootmedic.core.errors import reason
from bootmedic.core.model.observation import PROXY_COMMAND, State
from bootmedic.core.net.dialer import SocketStream
from bootmedic.core.net.stream import Failure, reported_state

# How ssh -W, nc, ncat and socat word a failure of the far end, as opposed to their own.
_FAR_END = re.compile(
    r"open failed: connect failed: (.*)|^(?:nc|Ncat): (.*)| E connect\(.*\): (.*)", re.M
)


class ProxyStream(SocketStream):
    """Runs the command. Pipes cannot time out on Windows, so threads join them to a socket."""

    def __init__(self, command: str) -> None:
        try:
            self._process = children.start(
                command if sys.platform == "win32" else [_shell(), "-c", f"exec {command}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
            )
        except OSError as error:
            raise Failure(
                State.NO_ROUTE, f"could not be started: {reason(error)}", PROXY_COMMAND
            ) from error
        ours, theirs = socket.socketpair()
        super().__init__(ours)
        self._closed = threading.Lock()
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
        self._complaint = spawn(lambda: _last_words(stderr), "proxy errors")
        spawn(lambda: _carry(theirs, stdin, stdout), "proxy input")

    async def failure(self) -> Failure | None:
        """Return why it ended before the host said anything, if the command told us."""
        try:
            words = await result_of(self._complaint, 0.3)
            code = await in_thread(lambda _: self._process.wait(0.3), "proxy exit")
        except (TimeoutError, subprocess.TimeoutExpired):
            return None
        if far_end := _FAR_END.search(words):
            detail = next(filter(None, far_end.groups()), "").strip()
            return Failure(reported_state(detail), detail)
        if code == 0:
            return None
        last = " ".join(words.strip().splitlines()[-2:])
        return Failure(
            State.NO_ROUTE, f"exited with status {code}: {last}".rstrip(": "), PROXY_COMMAND
        )

    def close(self) -> None:
        super().close()
        if self._closed.acquire(blocking=False):
            children.end(self._process)
            spawn(self._process.wait, "proxy exit")


def _shell() -> str:
    return os.environ.get("SHELL") or "/bin/sh"


def _carry(end: socket.socket, stdin: IO[bytes], stdout: IO[bytes]) -> None:
    def output() -> None:
        with stdout, suppress(OSError):
            while data := stdout.read(1 << 16):
                end.sendall(data)
            end.shutdown(socket.SHUT_WR)

    with end:
        reader = spawn(output, "proxy output")
        with stdin, suppress(OSError):
            while data := end.recv(1 << 16):
                while data:
                    data = data[stdin.write(data) :]
        reader.result()


def _last_words(stderr: IO[bytes]) -> str:
    tail = b""
    with stderr:
        while data := stderr.read(4096):
            tail = (tail + data)[-2000:]
    return tail.decode(errors="replace")
