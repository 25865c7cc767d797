"""Runs resources/gather.sh on a host, and stores its files as they arrive."""

import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import paramiko

from bootmedic.core.bundle.sink import CutShort
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError
from bootmedic.core.export.collect.extent import LONGEST_SECONDS, STALL_TIMEOUTS, Extent
from bootmedic.core.export.collect.folder import LARGEST_HOST, HostFolder
from bootmedic.core.export.collect.frames import Broken, Frames, unpacked
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.session import open_session
from bootmedic.core.ssh.transport import LOST, close_channel

EVERYTHING = "logs and state over SSH"
MOST_NOTICES = 3000
_OUT_OF_TIME = ("124", "137")


def gather(
    link: SshConnection, extent: Extent, folder: HostFolder, timeout: float, cancel: CancelToken
) -> bool:
    """Run the script, list whatever is missing, and return whether it ran to its end."""
    token, max_stall = secrets.token_hex(16), timeout * STALL_TIMEOUTS
    opening = spawn(partial(open_session, link, extent.command(token, timeout), None), "exec")
    try:  # paramiko waits for ever for a hung host to accept a command
        channel = cancel.wait(opening, max_stall)
    except (BootmedicError, TimeoutError) as error:
        why = error.cause if isinstance(error, BootmedicError) else "the host started no session"
        folder.lack(EVERYTHING, why)
        return False
    with cancel.on_cancel(partial(close_channel, channel)):
        with suppress(*LOST):
            channel.shutdown_write()
        receiver = _Receiver(link, channel, max_stall, cancel)
        return Transfer(Frames(receiver.receive, token), folder).run()


class _Receiver:
    def __init__(
        self, link: SshConnection, channel: paramiko.Channel, max_stall: float, cancel: CancelToken
    ) -> None:
        self._link = link
        self._channel = channel
        self._max_stall = max_stall
        self._cancel = cancel
        self._deadline = time.monotonic() + LONGEST_SECONDS
        self._room = LARGEST_HOST
        self._broken = ""
        channel.settimeout(max_stall)

    def receive(self) -> bytes:
        data = b"" if self._broken else self._next()
        self._cancel.check()
        if self._broken:
            raise Broken(self._broken)
        return data

    def _next(self) -> bytes:
        data = b""
        try:
            data = self._channel.recv(1 << 20)
        except TimeoutError:
            self._broken = f"the host sent nothing for {self._max_stall:g} s"
            return data
        except LOST:
            pass
        self._room -= len(data)
        if not data:
            dead = self._link.first_dead()
            self._broken = (
                f"the connection to {dead.host} was lost" if dead else "the host ended the session"
            )
        elif self._room < 0:
            self._broken = f"the host has sent {LARGEST_HOST >> 20} MB"
        elif time.monotonic() > self._deadline:
            self._broken = f"the host took more than {LONGEST_SECONDS // 60} minutes"
        return data


class Transfer:
    """Follows the script's notices, and stores each file that they announce."""

    def __init__(self, frames: Frames, folder: HostFolder) -> None:
        self._frames = frames
        self._folder = folder
        self._packed = True
        self._latest = ""

    def run(self) -> bool:
        try:
            self._follow_notices()
        except Broken as broken:
            what = f"whatever follows {self._latest}" if self._latest else EVERYTHING
            self._folder.lack(what, str(broken))
            return False
        return True

    def _follow_notices(self) -> None:
        for _ in range(MOST_NOTICES):
            word, rest = self._frames.notice()
            if word == "begin":
                self._begin(rest)
            elif word == "file":
                self._latest = rest
                self._folder.add(rest, self._content())
            elif word == "omit":
                self._folder.lack(rest, "the host has too many")
            elif word == "done":
                return
            if self._folder.full:
                raise Broken(f"the host has sent {LARGEST_HOST >> 20} MB")
        raise Broken("the host sent too many files")

    def _begin(self, facts: str) -> None:
        packing, _, user = facts.partition(" ")
        self._packed = packing == "gzip"
        if user != "0":
            self._folder.lack("whatever only root may read", "the login may not use sudo")

    def _content(self) -> Iterator[bytes]:
        try:
            content = self._frames.content()
            yield from unpacked(content) if self._packed else content
            word, rest = self._frames.notice()
        except Broken as broken:
            raise CutShort(str(broken)) from None
        status, _, said = rest.partition(" ")
        if word != "end":
            raise CutShort("its end did not arrive")
        if status in _OUT_OF_TIME:
            raise CutShort("the command that reads it did not end in time")
        if status != "0":
            raise CutShort(f"the command that reads it failed: {said or f'status {status}'}")
