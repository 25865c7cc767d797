"""Renames files safely, on every system and file system."""

import errno
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_PAUSES = (0.01,) * 10 + (0.05,) * 14  # many tries, as a busy file is free only for moments


def retry_if_locked(use: Callable[[], T], platform: str = sys.platform) -> T:
    """Repeat `use` on Windows, where a reader, a rename or a virus scanner locks a file."""
    for pause in _PAUSES if platform == "win32" else ():
        with suppress(PermissionError):
            return use()
        time.sleep(pause)
    return use()


def move(path: Path, to: Path, *, replace: bool) -> None:
    """Rename a file or folder. Without `replace`, a name that is taken raises FileExistsError."""
    if replace:
        retry_if_locked(lambda: path.replace(to))
        return
    try:
        os.link(path, to)  # unlike a rename, it cannot replace what appeared meanwhile
    except OSError:  # the name is taken, it is a folder, or this disk has no hard links
        if os.path.lexists(to):
            raise FileExistsError(errno.EEXIST, "it exists", str(to)) from None
        retry_if_locked(lambda: path.rename(to))
    else:
        with suppress(OSError):  # the file is in place, so the move has not failed
            retry_if_locked(path.unlink)
