"""Files and folders that exit removes, since it does not wait for the threads that use them."""

import atexit
import os
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path

# Held while one is made. Exit takes it for good, so that none appears after it has tidied up.
making = threading.RLock()
_paths: set[str] = set()
_SWEEPS = 20  # a thread may add files while a folder is being emptied


def remove_at_exit(path: Path) -> None:
    _paths.add(str(path))


def forget_if_gone(path: Path) -> None:
    if not os.path.lexists(path):
        _paths.discard(str(path))


@atexit.register
def _remove_all() -> None:
    making.acquire(timeout=1)
    paths = _paths.copy()

    def refuse_to_make_again(event: str, arguments: tuple[object, ...]) -> None:
        """Stop a thread that is still writing from making a removed folder again."""
        if event == "os.mkdir" and str(arguments[0]) in paths:
            raise OSError("bootmedic is quitting")

    sys.addaudithook(refuse_to_make_again)
    for path in map(Path, paths):
        with suppress(OSError):
            path.unlink()
        for _ in range(_SWEEPS):
            if os.path.lexists(path):
                shutil.rmtree(path, ignore_errors=True)
