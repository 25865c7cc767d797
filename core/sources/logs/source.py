"""What the rest of the engine needs from a place that holds logs."""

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
        """While it stays equal, the source need not be read again."""

    def logs(self, warn: Warn, cancel: CancelToken) -> Iterator[tuple[LogFile, IO[bytes]]]:
        """In one pass. Each stream is plain text, and is valid until the next is asked for.

        Every other file gets a warning, or its folder or archive does. So does damage, which
        ends a stream early. Only Cancelled is raised.
        """

    def local_path(self, log_id: str) -> Path | None:
        """If that log is a plain file on this computer, which can be read in place."""
