"""Lists and reads a host's files over SFTP."""

import errno
import posixpath
import stat
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from paramiko import Message
from paramiko import sftp as wire

from bootmedic.core.errors import Cancelled
from bootmedic.core.ssh.sftp import HostError, Sftp, SftpEnded, offset, read_text

BLOCK = 32 << 10  # the most that every SFTP server must accept
IN_FLIGHT = 64  # blocks, which fill the channel's 2 MiB window
MOST_ENTRIES = 200_000
_SIZE, _OWNER, PERMISSIONS, _TIMES, _EXTENDED = 1, 2, 4, 8, 1 << 31  # attribute flags


@dataclass(frozen=True, slots=True)
class FileInfo:
    """A file's name and attributes. `mode` holds its type and permissions, as in `stat`."""

    name: str
    mode: int
    size: int = 0
    modified: int | None = None

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def permissions(self) -> int:
        """The permissions that a copy gets: never set-uid, and always writable by its owner."""
        return self.mode & 0o777 | (0o700 if self.is_folder else 0o600)


class SftpReader:
    """The operations that change nothing. Methods raise HostError, SftpEnded or Cancelled."""

    def __init__(self, sftp: Sftp) -> None:
        self.sftp = sftp

    def look(self, path: str, *, follow: bool) -> FileInfo:
        reply = self.sftp.ask(wire.CMD_STAT if follow else wire.CMD_LSTAT, path)
        return _read_info(posixpath.basename(path), reply)

    def entries(self, folder: str) -> list[FileInfo]:
        found: list[FileInfo] = []
        with self._opened(wire.CMD_OPENDIR, folder) as handle:
            while reply := self.sftp.receive(self.sftp.send(wire.CMD_READDIR, handle), folder):
                if len(found) + (number := reply.get_int()) > MOST_ENTRIES:
                    raise HostError(errno.E2BIG, f"it holds over {MOST_ENTRIES:,} names", folder)
                for _ in range(number):
                    name, _as_ls_prints_it = read_text(reply), reply.get_binary()
                    found.append(_read_info(name, reply))
        return [entry for entry in found if entry.name not in (".", "..")]

    def read(
        self, path: str, size: int, start: int = 0, *, to_end: bool = True
    ) -> Generator[bytes, None, None]:
        """Yield the bytes from `start` to `size`, and with `to_end` any that follow.

        A size is not always the end: a log grows, and /proc gives no sizes.
        """
        sftp, done, asked = self.sftp, start, start
        pending: deque[tuple[int, int]] = deque()
        with self._opened(wire.CMD_OPEN, path, wire.SFTP_FLAG_READ, 0) as handle:
            try:
                while to_end or done < size:
                    last = max(size, done) if to_end else size - 1  # where a request may start
                    while len(pending) < IN_FLIGHT and asked <= last:
                        length = min(BLOCK, size - asked) if asked < size else BLOCK
                        number = sftp.send(wire.CMD_READ, handle, *offset(asked), length)
                        pending.append((number, length))
                        asked += length
                    number, length = pending.popleft()
                    reply = sftp.receive(number, path)
                    if not (block := reply.get_binary() if reply else b""):
                        return
                    yield block
                    done += len(block)
                    if len(block) != length:  # the requests behind it start at the wrong place
                        sftp.ignore(*(number for number, _ in pending))
                        pending.clear()
                        asked = done
            finally:
                sftp.ignore(*(number for number, _ in pending))

    @contextmanager
    def _opened(self, kind: int, path: str, *fields: int) -> Iterator[bytes]:
        handle = self.sftp.ask(kind, path, *fields).get_binary()
        try:
            yield handle
        finally:
            with suppress(SftpEnded, Cancelled):
                self.sftp.ignore(self.sftp.send(wire.CMD_CLOSE, handle))


def _read_info(name: str, message: Message) -> FileInfo:
    flags = message.get_int()
    size = message.get_int64() if flags & _SIZE else 0
    if flags & _OWNER:
        message.get_bytes(8)
    mode = message.get_int() & 0xFFFF if flags & PERMISSIONS else 0
    times = [message.get_int(), message.get_int()] if flags & _TIMES else [None]
    for _ in range(2 * min(message.get_int(), 64) if flags & _EXTENDED else 0):
        message.get_binary()
    return FileInfo(name, mode, size, times[-1])
