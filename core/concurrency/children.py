"""Starts child processes. None outlives bootmedic, nor does what it has started."""

import atexit
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any
from weakref import WeakSet

_started: WeakSet[subprocess.Popen[bytes]] = WeakSet()
_lock = threading.Lock()
_leaving = threading.Event()


def start(command: str | list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start a process that neither prompts on our terminal nor gets its signals. Raises OSError."""
    with _lock:
        if _leaving.is_set():
            raise OSError("bootmedic is quitting")
        process = subprocess.Popen(
            command,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            **options,
        )
        _started.add(process)
    return process


def end(process: subprocess.Popen[bytes]) -> None:
    """Kill the process without waiting. One that was waited for is left alone: its id is free."""
    if process.returncode is None:
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)


@atexit.register
def _end_all() -> None:
    """Kill every child, since exit does not wait for the threads that would."""
    with _lock:
        _leaving.set()
        for process in _started:
            end(process)
