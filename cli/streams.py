"""The standard streams, made to behave alike on every system."""

import errno
import io
import os
import sys
import warnings
from pathlib import Path


def prepare() -> None:
    """Make the output UTF-8, unless the user has chosen an encoding with PYTHONIOENCODING."""
    encoding = None if os.environ.get("PYTHONIOENCODING") else "utf-8"
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # a program without a console, or a closed descriptor
            stream = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
            setattr(sys, name, stream)
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def hide_warnings() -> None:
    """Hide Python's warnings, unless a developer asks for them with -W or PYTHONWARNINGS."""
    if not sys.warnoptions:
        # A filter would lose to any that a library puts before it.
        warnings.showwarning = lambda *_, **__: None


def reader_has_left(error: Exception, platform: str = sys.platform) -> bool:
    """Tell whether the output is a closed pipe, as after `| head`. Windows says EINVAL."""
    if isinstance(error, BrokenPipeError):
        return True
    if platform != "win32" or not isinstance(error, OSError):
        return False
    return error.errno == errno.EINVAL and not (error.filename or getattr(error, "winerror", None))
