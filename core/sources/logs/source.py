"""Defines the interface to a file, folder or archive that holds logs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Protocol

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.logs import LogFile

Warn = Callable[[FileWarning], object]


class LogSource(Protocol):
    """One plain log, or one archive or folder of them."""

    @property
    def id(self) -> str: ...

    @property
    def stamp(self) -> object:
        """Return a value that changes whenever the source must be read again."""

    def logs(self, warn: Warn, cancel: CancelToken) -> Iterator[tuple[LogFile, IO[bytes]]]:
        """Yield the logs in one pass. Each stream is plain text, valid until the next is taken.

        Every other file gets a warning, or its folder or archive does. So does damage, which ends a
        stream early. Only Cancelled is raised.
        """

    def local_path(self, log_id: str) -> Path | None:
        """Return a log's path, if it is a plain local file that can be read in place."""
