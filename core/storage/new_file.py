"""A file that appears whole or not at all, is its owner's alone, and replaces nothing unasked."""

import os
import weakref
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from bootmedic.core.errors import UnusableInput
from bootmedic.core.storage import exit_cleanup
from bootmedic.core.storage.renaming import move, retry_if_locked


class AlreadyThere(UnusableInput):
    """The name of a new file is taken."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} already exists.", "Choose another name, or pass --force.")


class NewFile:
    """A file that is written under a hidden name, which closing or exit removes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._hidden = path.with_name(f".bootmedic-{os.urandom(6).hex()}.part")
        with exit_cleanup.making:
            exit_cleanup.remove_at_exit(self._hidden)
            self.file: IO[bytes] = open(self._hidden, "x+b", opener=open_private)  # noqa: SIM115
        self._discard = weakref.finalize(self, _discard, self.file, self._hidden)

    def sync(self) -> None:
        """Force the content to the disk. Of publishing, this is what is slow or finds it full."""
        self.file.flush()
        os.fsync(self.file.fileno())

    def publish(self, *, replace: bool = False) -> None:
        """Give the file its name. Raises AlreadyThere or OSError."""
        self.sync()
        self.file.close()
        try:
            move(self._hidden, self._path, replace=replace)
        except FileExistsError:
            raise AlreadyThere(self._path) from None

    def close(self) -> None:
        self._discard()


def open_private(path: str, flags: int) -> int:
    """Open a file so that a new one is its owner's alone. It is an `opener` for `open`."""
    return os.open(path, flags, 0o600)


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file so that readers see the old one or the new one. Raises OSError."""
    with closing(NewFile(path)) as new:
        new.file.write(data)
        new.publish(replace=True)
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, except on Windows and some file systems."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _discard(file: IO[bytes], hidden: Path) -> None:
    with suppress(OSError):
        file.close()
    with suppress(OSError):
        retry_if_locked(hidden.unlink)
    exit_cleanup.forget_if_gone(hidden)
