"""SFTP version 3 requests and their replies, any number of them in flight.

paramiko's client cannot be cancelled, buffers a whole prefetched file, can miss the failure of a
pipelined write, and gives up on a folder that holds one name that is not UTF-8.
"""

import errno
import math
import time
from collections.abc import Callable, Iterable
from itertools import count
from typing import TypeVar

from paramiko import Message
from paramiko import sftp as wire

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.transport import LOST, close_channel

_VERSION = 3
_OPEN_SECONDS = 20
_POLL_SECONDS = 0.1
_LARGEST_PACKET = 1 << 20
_ERRNOS = {wire.SFTP_NO_SUCH_FILE: errno.ENOENT, wire.SFTP_PERMISSION_DENIED: errno.EACCES}

T = TypeVar("T")
Field = int | str | bytes


class HostError(OSError):
    """The host turned a request down. `errno` is EIO where it gave no reason."""


class NoSftp(BootmedicError):
    """The connection works, but the host does not serve SFTP on it."""


class SftpEnded(Exception):
    """The session or the connection under it is gone."""


def offset(value: int) -> tuple[int, int]:
    """Split a 64-bit field into two of 32 bits."""
    return divmod(value, 1 << 32)


def read_text(message: Message) -> str:
    return message.get_binary().decode(errors="surrogateescape")


class Sftp:
    """A session, for one thread at a time. It stays usable after `cancel` interrupts a call.

    It ends when a call has waited `timeout` seconds without a byte being sent or received.
    """

    def __init__(
        self, connection: SshConnection, cancel: CancelToken, timeout: float = math.inf
    ) -> None:
        self.cancel = cancel
        self._timeout = timeout
        self._numbers = count(1)
        self._unsent = b""
        self._received = bytearray()
        self._replies: dict[int, tuple[int, Message]] = {}
        self._unwanted: set[int] = set()
        try:
            with cancel.on_cancel(connection.close):
                self._channel = connection.transport.open_session(timeout=_OPEN_SECONDS)
                self._channel.invoke_subsystem("sftp")
            self._channel.settimeout(_POLL_SECONDS)
            self._send_packet(wire.CMD_INIT, [_VERSION])
            self._next_packet()
        except (*LOST, SftpEnded) as error:
            cancel.check()
            if connection.first_dead():
                raise SftpEnded from error
            raise NoSftp(
                f"{connection.host} accepted the login, but SFTP did not start.",
                "Its sshd may allow forwarding only or lack `Subsystem sftp`, or a shell start-up "
                "file may print text.",
            ) from error

    @property
    def open(self) -> bool:
        return not (self._channel.closed or self._channel.eof_received)

    def send(self, kind: int, *fields: Field) -> int:
        """Return the number by which to `receive` or `ignore` the reply."""
        number = next(self._numbers) % (1 << 32)
        self._send_packet(kind, [number, *fields])
        return number

    def receive(self, number: int, path: str) -> Message | None:
        """Return the reply, or None for "done" or "no more". A HostError names `path`."""
        while number not in self._replies:
            kind, message = self._next_packet()
            if (answered := message.get_int()) in self._unwanted:
                self._unwanted.remove(answered)
            else:
                self._replies[answered] = kind, message
        kind, message = self._replies.pop(number)
        if kind != wire.CMD_STATUS:
            return message
        if (code := message.get_int()) in (wire.SFTP_OK, wire.SFTP_EOF):
            return None
        raise HostError(_ERRNOS.get(code, errno.EIO), read_text(message)[:200], path)

    def ignore(self, *numbers: int) -> None:
        self._unwanted.update(n for n in numbers if self._replies.pop(n, None) is None)

    def do(self, kind: int, path: str, *fields: Field) -> None:
        self.receive(self.send(kind, path, *fields), path)

    def ask(self, kind: int, path: str, *fields: Field) -> Message:
        if (reply := self.receive(self.send(kind, path, *fields), path)) is None:
            raise HostError(errno.EIO, "the host sent no result", path)
        return reply

    def _send_packet(self, kind: int, fields: Iterable[Field]) -> None:
        message = Message().add_byte(bytes([kind]))
        for field in fields:
            if isinstance(field, int):
                message.add_int(field)
            else:
                text = field.encode(errors="surrogateescape") if isinstance(field, str) else field
                message.add_string(text)
        packet = message.asbytes()
        self._unsent += len(packet).to_bytes(4) + packet
        while self._unsent:
            sent = self._wait_for(lambda: self._channel.send(self._unsent))
            self._unsent = self._unsent[sent:]

    def _next_packet(self) -> tuple[int, Message]:
        self._fill(4)
        end = 4 + int.from_bytes(self._received[:4])
        if not 4 < end < _LARGEST_PACKET:
            close_channel(self._channel)
            raise SftpEnded
        self._fill(end)
        kind, body = self._received[4], bytes(self._received[5:end])
        del self._received[:end]
        return kind, Message(body)

    def _fill(self, size: int) -> None:
        self.cancel.check()
        while len(self._received) < size:
            self._received += self._wait_for(lambda: self._channel.recv(1 << 18))

    def _wait_for(self, transfer: Callable[[], T]) -> T:
        """Repeat a send or a receive until it has moved some bytes."""
        deadline = time.monotonic() + self._timeout
        while time.monotonic() < deadline:
            self.cancel.check()
            try:
                if moved := transfer():
                    return moved
                break
            except TimeoutError:
                continue
            except LOST:
                break
        close_channel(self._channel)
        raise SftpEnded
