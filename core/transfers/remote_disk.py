"""A host's end of a transfer."""

import errno
import posixpath
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress

from paramiko import Message
from paramiko import sftp as wire

from bootmedic.core.errors import Cancelled
from bootmedic.core.ssh.sftp import HostError, Sftp, SftpEnded, offset, read_text
from bootmedic.core.transfers.disk import BLOCK, MOST_ENTRIES, Entry, find
from bootmedic.core.transfers.names import Naming

_IN_FLIGHT = 64  # blocks, which fill the channel's 2 MiB window
_SIZE, _OWNER, _PERMISSIONS, _TIMES, _EXTENDED = 1, 2, 4, 8, 1 << 31
_NEW_FILE = wire.SFTP_FLAG_WRITE | wire.SFTP_FLAG_CREATE | wire.SFTP_FLAG_EXCL
_READ_ONLY = 1
_NEARLY_FULL = 1 << 20


class RemoteDisk:
    naming = Naming()

    def __init__(self, sftp: Sftp) -> None:
        self.sftp = sftp
        reply = sftp.ask(wire.CMD_REALPATH, ".")
        reply.get_int()
        self._home = read_text(reply)

    def absolute(self, path: str) -> str:
        inside_home = path == "~" or path.startswith("~/")
        return posixpath.normpath(self.join(self._home, f".{path[1:]}" if inside_home else path))

    def join(self, folder: str, *names: str) -> str:
        return posixpath.join(folder, *names)

    def parent(self, path: str) -> str:
        return posixpath.dirname(path)

    def look(self, path: str, *, follow: bool) -> Entry:
        reply = self.sftp.ask(wire.CMD_STAT if follow else wire.CMD_LSTAT, path)
        return _entry(posixpath.basename(path), reply)

    def entries(self, folder: str) -> list[Entry]:
        found: list[Entry] = []
        with self._opened(wire.CMD_OPENDIR, folder) as handle:
            while reply := self.sftp.receive(self.sftp.send(wire.CMD_READDIR, handle), folder):
                if len(found) + (number := reply.get_int()) > MOST_ENTRIES:
                    raise HostError(errno.E2BIG, f"it holds over {MOST_ENTRIES:,} names", folder)
                for _ in range(number):
                    name, _as_ls_prints_it = read_text(reply), reply.get_binary()
                    found.append(_entry(name, reply))
        return [entry for entry in found if entry.name not in (".", "..")]

    def read(self, path: str, size: int) -> Generator[bytes, None, None]:
        """To its end, wherever that is: a log grows, and /proc gives no sizes."""
        sftp, done, asked = self.sftp, 0, 0
        pending: deque[tuple[int, int]] = deque()
        with self._opened(wire.CMD_OPEN, path, wire.SFTP_FLAG_READ, 0) as handle:
            try:
                while True:
                    while len(pending) < _IN_FLIGHT and asked <= max(size, done):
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

    def create(self, path: str, like: Entry, blocks: Iterable[bytes]) -> None:
        sftp, position = self.sftp, 0
        pending: deque[int] = deque()
        with self._explained(path):
            opened = sftp.ask(wire.CMD_OPEN, path, _NEW_FILE, _PERMISSIONS, like.permissions)
            handle = opened.get_binary()
            for block in blocks:
                pending.append(sftp.send(wire.CMD_WRITE, handle, *offset(position), block))
                position += len(block)
                if len(pending) >= _IN_FLIGHT:
                    sftp.receive(pending.popleft(), path)
            for number in (*pending, sftp.send(wire.CMD_CLOSE, handle)):
                sftp.receive(number, path)

    def make_folder(self, path: str, like: Entry) -> None:
        with self._explained(path):
            self.sftp.do(wire.CMD_MKDIR, path, _PERMISSIONS, like.permissions)

    def move(self, path: str, to: str, *, replace: bool) -> None:
        sftp = self.sftp
        if replace:
            sftp.receive(sftp.send(wire.CMD_EXTENDED, "posix-rename@openssh.com", path, to), to)
        elif find(self, to):
            raise FileExistsError(errno.EEXIST, "it exists", to)
        else:
            sftp.receive(sftp.send(wire.CMD_RENAME, path, to), to)

    def remove_tree(self, path: str) -> None:
        if not (entry := find(self, path)):
            return
        if not entry.is_folder:
            self.sftp.do(wire.CMD_REMOVE, path)
            return
        for inner in self.entries(path):
            if inner.is_folder:
                self.remove_tree(self.join(path, inner.name))
            else:  # if that fails, so does removing the folder
                self.sftp.ignore(self.sftp.send(wire.CMD_REMOVE, self.join(path, inner.name)))
        self.sftp.do(wire.CMD_RMDIR, path)

    @contextmanager
    def _opened(self, kind: int, path: str, *fields: int) -> Iterator[bytes]:
        handle = self.sftp.ask(kind, path, *fields).get_binary()
        try:
            yield handle
        finally:
            with suppress(SftpEnded, Cancelled):
                self.sftp.ignore(self.sftp.send(wire.CMD_CLOSE, handle))

    @contextmanager
    def _explained(self, path: str) -> Iterator[None]:
        """The protocol has only "Failure" for a disk that is full or read-only."""
        try:
            yield
        except HostError as error:
            if error.errno == errno.EIO:
                error.errno = self._trouble_with(self.parent(path))
            raise

    def _trouble_with(self, folder: str) -> int:
        with suppress(HostError):
            number = self.sftp.send(wire.CMD_EXTENDED, "statvfs@openssh.com", folder)
            if reply := self.sftp.receive(number, folder):
                _, unit, _, _, free, _, _, _, _, flags = (reply.get_int64() for _ in range(10))
                if flags & _READ_ONLY:
                    return errno.EROFS
                if free * unit < _NEARLY_FULL:
                    return errno.ENOSPC
        return errno.EIO


def _entry(name: str, message: Message) -> Entry:
    flags = message.get_int()
    size = message.get_int64() if flags & _SIZE else 0
    if flags & _OWNER:
        message.get_bytes(8)
    mode = message.get_int() & 0xFFFF if flags & _PERMISSIONS else 0
    times = [message.get_int(), message.get_int()] if flags & _TIMES else [None]
    for _ in range(2 * min(message.get_int(), 64) if flags & _EXTENDED else 0):
        message.get_binary()
    return Entry(name, mode, size, times[-1])
