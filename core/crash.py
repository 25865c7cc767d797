"""Describes an unexpected error without its message or values, which could hold a secret."""

import logging
import platform
import traceback
from pathlib import Path

from bootmedic import __version__
from bootmedic.core.errors import BootmedicError

_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())  # or Python would print the error's message unredacted


def describe_crash(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    places = (
        f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno} {f.name}" for f in reversed(frames)
    )
    system = f"bootmedic {__version__}, Python {platform.python_version()}, {platform.system()}"
    return "\n".join([f"{type(error).__name__} ({system})", *(f"  in {place}" for place in places)])


def report_crash(part: str, error: Exception) -> str:
    """Log that a part failed while the rest goes on, and return what to tell the user."""
    if isinstance(error, BootmedicError):
        _log.warning("Could not check %s: %s", part, error.cause)
        return error.cause
    _log.error("Could not check %s", part, exc_info=error)
    return describe_crash(error)
