"""A file that appears whole or not at all, is its owner's alone, and replaces nothing unasked."""

import errno
import os
import weakref
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from bootmedic.core.errors import UnusableInput
from bootmedic.core.storage import exit_cleanup
from bootmedic.core.storage.renaming import retry_if_locked


class AlreadyThere(UnusableInput):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} already exists.", "Choose another name, or pass --force.")


class NewFile:
    """On Linux it has no name until it is published, so even a kill leaves nothing behind."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._hidden = path.with_name(f".bootmedic-{os.urandom(6).hex()}.part")
        self._named = False
        flags = os.O_RDWR | getattr(os, "O_BINARY", 0)
        try:
            if not Path("/proc/self/fd").is_dir():
                raise OSError(errno.ENOTSUP, "it could not be given a name")
            descriptor = os.open(path.parent, flags | getattr(os, "O_TMPFILE", 0), 0o600)
        except OSError:
            with exit_cleanup.making:
                descriptor = os.open(self._hidden, flags | os.O_CREAT | os.O_EXCL, 0o600)
                exit_cleanup.remove_at_exit(self._hidden)
            self._named = True
        self.file: IO[bytes] = os.fdopen(descriptor, "w+b")
        self._discard = weakref.finalize(self, _discard, self.file, self._hidden)

    def sync(self) -> None:
        """The slow part of publishing, and the one that a full disk fails."""
        self.file.flush()
        os.fsync(self.file.fileno())

    def publish(self, *, replace: bool = False) -> None:
        """Raises AlreadyThere or OSError."""
        self.sync()
        with exit_cleanup.making:
            exit_cleanup.remove_at_exit(self._hidden)
            self._give_name(replace=replace)

    def _give_name(self, *, replace: bool) -> None:
        if not self._named:
            descriptors = os.open("/proc/self/fd", os.O_RDONLY)
            try:
                os.link(str(self.file.fileno()), self._hidden, src_dir_fd=descriptors)
            finally:
                os.close(descriptors)
        self.file.close()
        if replace:
            retry_if_locked(lambda: self._hidden.replace(self._path))
            return
        try:
            os.link(self._hidden, self._path)
        except FileExistsError:
            raise AlreadyThere(self._path) from None
        except OSError:  # a file system without links
            if os.path.lexists(self._path):
                raise AlreadyThere(self._path) from None
            retry_if_locked(lambda: self._hidden.rename(self._path))

    def close(self) -> None:
        self._discard()


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one. Raises OSError."""
    with closing(NewFile(path)) as new:
        new.file.write(data)
        new.publish(replace=True)
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    """Or a power cut could undo the rename. Windows and some file systems cannot do it."""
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
