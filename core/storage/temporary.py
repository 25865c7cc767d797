"""The system's folder for temporary files, which may be full, read-only or missing."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bootmedic.core.errors import BootmedicError, reason
from bootmedic.core.storage import exit_cleanup


class NoTemporarySpace(BootmedicError):
    """The temporary folder cannot be written to."""


@contextmanager
def temporary_space(what: str) -> Iterator[None]:
    """Turn an OSError into a NoTemporarySpace, which says that `what` needs the folder."""
    try:
        with exit_cleanup.making:
            tempfile.gettempdir()  # the first call writes a trial file, and removes it
        yield
    except OSError as error:
        folder = tempfile.tempdir  # None if Python found no folder that it could write to
        why = f"{folder}: {reason(error).lower()}" if folder else "none can be written to"
        raise NoTemporarySpace(
            f"{what} needs a temporary folder ({why}).",
            "Free some space there, or set TMPDIR to another folder.",
        ) from error


@contextmanager
def temporary_folder(prefix: str) -> Iterator[Path]:
    """Make a folder that exit removes wherever Ctrl+C lands, unlike TemporaryDirectory."""
    with exit_cleanup.making:
        folder = Path(tempfile.gettempdir(), prefix + os.urandom(8).hex())
        exit_cleanup.remove_at_exit(folder)
        folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        exit_cleanup.forget_if_gone(folder)
