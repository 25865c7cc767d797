"""A folder on a server, as a file tree. It only reads."""

import errno
import posixpath
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.net.stream import Failure
from bootmedic.core.sources.logs.streams import stream_of
from bootmedic.core.sources.tree import Entry, ServerLost
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.sftp import HostError, NoSftp, Sftp, SftpEnded
from bootmedic.core.ssh.sftp_reader import SftpReader

_ANSWER_SECONDS = 20
_BLOCK = 2 << 20  # asked for in one burst, so that distance costs one round trip for each
_MOST_CACHED = 64 << 20


class SftpTree:
    """A FileTree over SFTP, which keeps the blocks of unchanged files in memory."""

    def __init__(self, connect: Callable[[], SshConnection], root: str) -> None:
        self.root = root
        self._connect = connect
        self._lock = threading.RLock()
        self._reader: SftpReader | None = None
        self._blocks: dict[tuple[str, int, int, int], bytes] = {}

    def entries(self, folder: str = "") -> list[Entry]:
        where, found = posixpath.join(self.root, folder), []
        with self._session() as reader:
            for listed in reader.entries(where):
                name, info = listed.name, listed
                if "/" in name:
                    continue
                if listed.is_link:
                    with suppress(HostError):  # a dangling link, which `open` will explain
                        info = reader.look(posixpath.join(where, name), follow=True)
                modified = info.modified or 0
                found.append(Entry(name, info.is_folder, info.size, modified, listed.is_link))
        return sorted(found, key=lambda entry: entry.name)

    def open(self, path: str) -> IO[bytes]:
        file = posixpath.join(self.root, path)
        with self._session() as reader:
            info = reader.look(file, follow=True)
        if not info.is_file:
            raise OSError(errno.EINVAL, "it is not a regular file")
        size, modified = info.size, info.modified or 0
        blocks = (self._block(file, size, modified, at) for at in range(0, size, _BLOCK))
        return stream_of(blocks)

    def _block(self, file: str, size: int, modified: int, offset: int) -> bytes:
        key = (file, size, modified, offset)
        with self._session() as reader:
            if key not in self._blocks:
                self._blocks = {
                    k: block
                    for k, block in self._blocks.items()
                    if k[0] != file or k[:3] == key[:3]
                }
                if sum(map(len, self._blocks.values())) > _MOST_CACHED:
                    self._blocks.clear()
                end = min(offset + _BLOCK, size)
                self._blocks[key] = b"".join(reader.read(file, end, offset, to_end=False))
            return self._blocks[key]

    @contextmanager
    def _session(self) -> Iterator[SftpReader]:
        with self._lock:
            try:
                if self._reader is None or not self._reader.sftp.open:
                    self._reader = SftpReader(self._start())
                yield self._reader
            except HostError as error:  # OSError picks the subclass, such as FileNotFoundError
                raise OSError(error.errno, error.strerror) from error
            except SftpEnded as error:
                self._reader = None
                raise ServerLost("the connection was lost") from error

    def _start(self) -> Sftp:
        try:
            return Sftp(self._connect(), CancelToken(), _ANSWER_SECONDS)
        except Failure as failure:
            raise ServerLost(failure.detail) from None
        except NoSftp as error:
            raise ServerLost("it would not start SFTP") from error
