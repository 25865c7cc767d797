"""Joins this process's standard streams to a session on a host."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, suppress

import paramiko

from bootmedic.cli import local_terminal, signals
from bootmedic.core.concurrency import spawn
from bootmedic.core.errors import BootmedicError
from bootmedic.core.net.stream import send_all
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.session import TERM, Channel, KeepAlive, open_session
from bootmedic.core.ssh.transport import LOST
from bootmedic.core.storage.recording import Recording

_BLOCK = 1 << 15


def run_remote(
    link: SshConnection,
    command: str | None,
    *,
    force_terminal: bool = False,
    forwarded_keys: Sequence[paramiko.PKey] = (),
    recording: Recording | None = None,
) -> int:
    """Run a command or shell, and return its status. Raises BootmedicError if it has none."""
    size = terminal_for(command, forced=force_terminal)
    channel = open_session(link, command, size, terminal_type(), forwarded_keys)
    keep_alive = KeepAlive(link)
    join_streams(channel, size, recording, keep_alive.lost_hop)
    if (status := channel.exit_status) >= 0:
        return status
    if hop := keep_alive.lost_hop():
        raise BootmedicError(
            f"The connection to {hop} was lost.", "Run the command again to reconnect."
        )
    raise BootmedicError(f"The command on {link.host} was killed by a signal.")


def terminal_for(command: str | None, *, forced: bool) -> tuple[int, int] | None:
    """Return the size of the session's terminal, or None if it is to have none."""
    wanted = forced or (local_terminal.is_terminal(sys.stdin) and command is None)
    return local_terminal.size() if wanted else None


def terminal_type() -> str:
    return os.environ.get("TERM") or TERM


def join_streams(
    channel: Channel,
    size: tuple[int, int] | None,
    recording: Recording | None = None,
    while_waiting: Callable[[], object] = lambda: None,
) -> None:
    """Copy the standard streams to and from the channel until the session ends."""
    with signals.deferred() as interrupted, ExitStack() as stack:
        if raw := bool(size) and local_terminal.is_terminal(sys.stdin):
            stack.enter_context(local_terminal.raw_mode())
        spawn(lambda: _send_input(channel, raw=raw), "input")
        outputs = [
            spawn(lambda: _copy(channel.recv, 1, recording), "output"),
            spawn(lambda: _copy(channel.recv_stderr, 2, None), "errors"),
        ]
        while wait(outputs, 0.2, "FIRST_EXCEPTION").not_done or not channel.status_event.wait(0.2):
            interrupted.check()
            for finished in (output for output in outputs if output.done()):
                finished.result()
            while_waiting()
            if size and size != (size := local_terminal.size()):
                with suppress(*LOST):
                    channel.resize_pty(*size)
                if recording:
                    recording.resize(size)


def _send_input(channel: Channel, *, raw: bool) -> None:
    with suppress(*LOST):
        try:
            for data in local_terminal.typed(raw=raw):
                send_all(channel, data)
        finally:
            channel.shutdown_write()


def _copy(receive: Callable[[int], bytes], descriptor: int, recording: Recording | None) -> None:
    while data := receive(_BLOCK):
        if recording:
            recording.output(data)
        while data:
            data = data[os.write(descriptor, data) :]
