"""Rotates the files of the log. No two processes share a file, so none waits for another."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from bootmedic.core.storage.new_file import open_private

_LARGEST_FILE = 1 << 20
_LARGEST_FOLDER = 10 << 20
_LEAST_COUNTED = 64 << 10  # for a file, which bounds their number too
_MOST_UNSAVED = 5000


class LogFiles:
    """The log's folder, as one process uses it. Trouble with the disk never raises."""

    def __init__(self, folder: Path | None, heading: Callable[[], bytes]) -> None:
        """`heading` gives the first line of each file. With no folder, all stays in memory."""
        self._folder = folder
        self._heading = heading
        self._own: list[Path] = []
        self._room = 0  # in the last of them
        self._unsaved: list[bytes] = []

    def append(self, lines: Iterable[bytes]) -> None:
        """Save whole lines. Those that cannot be saved wait in memory for the next call."""
        self._unsaved += lines
        with suppress(OSError):
            self._save()
        del self._unsaved[:-_MOST_UNSAVED]

    def rewrite(self, redact: Callable[[bytes], bytes]) -> None:
        """Redact again all that this process has logged."""
        self._unsaved = redact(b"".join(self._unsaved)).splitlines(keepends=True)
        for path in self._own:
            with suppress(OSError):
                before = path.read_bytes()
                if (after := redact(before)) != before:
                    path.unlink()  # first: on a full disk the lines go, and the secret with them
                    _append(path, after)

    def lines(self) -> Iterator[bytes]:
        """Yield the lines of every process, file by file, oldest first."""
        for path in self._paths():
            with suppress(OSError):
                *whole, _ = path.read_bytes().split(b"\n")  # the last may be half written
                yield from (line + b"\n" for line in whole)
        yield from self._unsaved

    def _save(self) -> None:
        if not (self._unsaved and self._folder):
            return
        for folder in (self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._room <= 0:
            self._rotate(self._folder)
        data = b"".join(self._unsaved)
        _append(self._own[-1], data if self._own[-1].exists() else self._heading() + data)
        self._room -= len(data)
        self._unsaved.clear()

    def _rotate(self, folder: Path) -> None:
        """Begin a new file, and delete the oldest ones that the folder has no room for."""
        room = _LARGEST_FOLDER - _LARGEST_FILE
        for path in reversed(self._paths()):
            with suppress(OSError):  # another process may be doing the same
                room -= max(path.stat().st_size, _LEAST_COUNTED)
                if room < 0:
                    path.unlink()
        name = f"bootmedic-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.getpid()}.log"
        self._own = [*filter(Path.exists, self._own), folder / name]
        self._room = _LARGEST_FILE

    def _paths(self) -> list[Path]:
        """Return the files in the order of their last lines."""
        dated = []
        with suppress(OSError):
            for path in self._folder.glob("bootmedic-*.log") if self._folder else ():
                with suppress(OSError):
                    dated.append((path.stat().st_mtime_ns, path))
        return [path for _, path in sorted(dated)]


def _append(path: Path, data: bytes) -> None:
    """Write all or nothing: half a line would join the next, which may be another case's."""
    with open(path, "ab", 0, opener=open_private) as file:
        end = file.tell()
        try:
            while data:
                data = data[file.write(data) :]
        except OSError:
            file.truncate(end)
            raise
