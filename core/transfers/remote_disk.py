"""A host's end of a transfer."""

import errno
import posixpath
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from paramiko import sftp as wire

from bootmedic.core.ssh.sftp import HostError, Sftp, offset, read_text
from bootmedic.core.ssh.sftp_reader import IN_FLIGHT, PERMISSIONS, FileInfo, SftpReader
from bootmedic.core.transfers.disk import find
from bootmedic.core.transfers.names import Naming

_NEW_FILE = wire.SFTP_FLAG_WRITE | wire.SFTP_FLAG_CREATE | wire.SFTP_FLAG_EXCL
_READ_ONLY = 1
_NEARLY_FULL = 1 << 20


class RemoteDisk(SftpReader):
    """A Disk on a host, over SFTP."""

    naming = Naming()

    def __init__(self, sftp: Sftp) -> None:
        super().__init__(sftp)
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

    def create(self, path: str, like: FileInfo, blocks: Iterable[bytes]) -> None:
        sftp, position = self.sftp, 0
        pending: deque[int] = deque()
        with self._refining_errors(path):
            opened = sftp.ask(wire.CMD_OPEN, path, _NEW_FILE, PERMISSIONS, like.permissions)
            handle = opened.get_binary()
            for block in blocks:
                pending.append(sftp.send(wire.CMD_WRITE, handle, *offset(position), block))
                position += len(block)
                if len(pending) >= IN_FLIGHT:
                    sftp.receive(pending.popleft(), path)
            for number in (*pending, sftp.send(wire.CMD_CLOSE, handle)):
                sftp.receive(number, path)

    def make_folder(self, path: str, like: FileInfo) -> None:
        with self._refining_errors(path):
            self.sftp.do(wire.CMD_MKDIR, path, PERMISSIONS, like.permissions)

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
    def _refining_errors(self, path: str) -> Iterator[None]:
        """Find out if the disk is full or read-only: SFTP says only "Failure" for both."""
        try:
            yield
        except HostError as error:
            if error.errno == errno.EIO:
                error.errno = self._errno_for(self.parent(path))
            raise

    def _errno_for(self, folder: str) -> int:
        with suppress(HostError):
            number = self.sftp.send(wire.CMD_EXTENDED, "statvfs@openssh.com", folder)
            if reply := self.sftp.receive(number, folder):
                _, unit, _, _, free, _, _, _, _, flags = (reply.get_int64() for _ in range(10))
                if flags & _READ_ONLY:
                    return errno.EROFS
                if free * unit < _NEARLY_FULL:
                    return errno.ENOSPC
        return errno.EIO
