"""A folder on a server, as a file tree. It only reads."""

import errno
import posixpath
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

import paramiko

from bootmedic.core.errors import reason
from bootmedic.core.net.stream import Failure
from bootmedic.core.sources.logs.streams import stream_of
from bootmedic.core.sources.tree import Entry, ServerLost
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.transport import LOST

_ANSWER_SECONDS = 20
_BLOCK = 2 << 20  # asked for in one burst, so that distance costs one round trip for each
_MOST_CACHED = 64 << 20


class SftpTree:
    """Blocks of files that have not changed are served from memory when the tree is read again."""

    def __init__(self, connect: Callable[[], SshConnection], root: str) -> None:
        self.root = root
        self._connect = connect
        self._lock = threading.RLock()
        self._client: paramiko.SFTPClient | None = None
        self._blocks: dict[tuple[str, int, int, int], bytes] = {}

    def entries(self, folder: str = "") -> list[Entry]:
        where, found = posixpath.join(self.root, folder), []
        with self._session() as client:
            for listed in client.listdir_attr(where):
                name, info = listed.filename, listed
                if is_link := stat.S_ISLNK(info.st_mode or 0):
                    with suppress(FileNotFoundError, PermissionError):
                        info = client.stat(posixpath.join(where, name))
                is_folder = stat.S_ISDIR(info.st_mode or 0)
                if "/" not in name:
                    size, modified = info.st_size or 0, info.st_mtime or 0
                    found.append(Entry(name, is_folder, size, modified, is_link))
        return sorted(found, key=lambda entry: entry.name)

    def open(self, path: str) -> IO[bytes]:
        file = posixpath.join(self.root, path)
        with self._session() as client:
            info = client.stat(file)
        if not stat.S_ISREG(info.st_mode or 0):
            raise OSError(errno.EINVAL, "it is not a regular file")
        size, modified = info.st_size or 0, info.st_mtime or 0
        blocks = (self._block(file, size, modified, at) for at in range(0, size, _BLOCK))
        return stream_of(blocks)

    def _block(self, file: str, size: int, modified: int, offset: int) -> bytes:
        key = (file, size, modified, offset)
        with self._session() as client:
            if key not in self._blocks:
                self._blocks = {
                    k: block
                    for k, block in self._blocks.items()
                    if k[0] != file or k[:3] == key[:3]
                }
                if sum(map(len, self._blocks.values())) > _MOST_CACHED:
                    self._blocks.clear()
                with client.open(file, "rb") as remote:
                    wanted = [(offset, min(_BLOCK, size - offset))]
                    self._blocks[key] = b"".join(remote.readv(wanted))
            return self._blocks[key]

    @contextmanager
    def _session(self) -> Iterator[paramiko.SFTPClient]:
        with self._lock:
            if self._client is None or self._client.sock.closed:
                self._client = self._start()
            client = self._client
            try:
                yield client
            except UnicodeError:
                raise OSError(errno.EILSEQ, "it holds a name that is not UTF-8") from None
            except (*LOST, paramiko.SFTPError) as error:
                broken = isinstance(error, TimeoutError) or not isinstance(error, OSError)
                if not (broken or client.sock.closed):
                    raise
                self._client = None
                with suppress(*LOST):
                    client.close()
                raise ServerLost("the connection was lost") from error

    def _start(self) -> paramiko.SFTPClient:
        try:
            channel = self._connect().transport.open_session(timeout=_ANSWER_SECONDS)
            channel.settimeout(_ANSWER_SECONDS)
            channel.invoke_subsystem("sftp")
            return paramiko.SFTPClient(channel)
        except Failure as failure:
            raise ServerLost(failure.detail) from None
        except (*LOST, paramiko.SFTPError) as error:
            raise ServerLost(f"it would not start SFTP ({reason(error)})") from error
