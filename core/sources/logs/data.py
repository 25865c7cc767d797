"""A log's bytes, for reading at any place from any thread."""

import os
import tempfile
import threading
from contextlib import ExitStack
from typing import IO, Protocol

from bootmedic.core import text
from bootmedic.core.concurrency import CancelToken

_MOST_IN_MEMORY = 32 << 20


class LogData(Protocol):
    """UTF-8. It grows when the log does, and may start afresh."""

    def size(self) -> int: ...

    def read_at(self, offset: int, length: int) -> bytes: ...

    def close(self) -> None: ...


class FileData:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.Lock()

    @classmethod
    def copy_of(cls, stream: IO[bytes], cancel: CancelToken) -> "FileData":
        """The copy has no name on disk, so nothing is left however the program ends."""
        with ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY))
            for block in text.blocks(stream):
                cancel.check()
                copy.write(block)
            on_failure.pop_all()
        return cls(copy)

    def size(self) -> int:
        with self._lock:
            return 0 if self._file.closed else self._file.seek(0, os.SEEK_END)

    def read_at(self, offset: int, length: int) -> bytes:
        with self._lock:
            if self._file.closed:
                return b""
            self._file.seek(offset)
            return self._file.read(length)

    def close(self) -> None:
        with self._lock:
            self._file.close()


class MemoryData:
    """A log that was read from a host. It belongs to the case, so readers do not close it."""

    def __init__(self) -> None:
        self._data = bytearray()

    def replace(self, data: bytes) -> None:
        self._data = bytearray(data)

    def append(self, data: bytes) -> None:
        if len(self._data) > _MOST_IN_MEMORY:
            self._data = self._data[self._data.find(b"\n", _MOST_IN_MEMORY // 2) + 1 :]
        self._data += data

    def size(self) -> int:
        return len(self._data)

    def read_at(self, offset: int, length: int) -> bytes:
        return bytes(self._data[offset : offset + length])

    def close(self) -> None:
        pass
