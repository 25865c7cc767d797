"""A log's bytes, for reading at any place from any thread."""

import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO, Protocol

from bootmedic.core import text
from bootmedic.core.concurrency import CancelToken

MOST_IN_MEMORY = 32 << 20


class LogData(Protocol):
    """A log's bytes in UTF-8. They grow with the log, and may be replaced."""

    def size(self) -> int: ...

    def read_at(self, offset: int, length: int) -> bytes: ...

    def close(self) -> None: ...


class FileData:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.Lock()

    @classmethod
    def copy_of(cls, stream: IO[bytes], cancel: CancelToken) -> "FileData":
        """Copy a stream to a nameless temporary file, which never outlives the program."""
        with ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.SpooledTemporaryFile(MOST_IN_MEMORY))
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
    """A log that is held in memory. `content` returns it as it is now."""

    def __init__(self, content: Callable[[], bytes]) -> None:
        self._content = content

    def size(self) -> int:
        return len(self._content())

    def read_at(self, offset: int, length: int) -> bytes:
        return self._content()[offset : offset + length]

    def close(self) -> None:
        pass
