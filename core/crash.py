"""Describes an unexpected error: its message and its place, and never a variable's value."""

import logging
import platform
import re
import traceback
from pathlib import Path

from bootmedic import __version__
from bootmedic.core.errors import BootmedicError
from bootmedic.core.redaction.in_use import redacted_text, redactors_in_use

# No redactor is told of a passphrase or password, so an error that passes these has no message.
HOLD_TYPED_SECRETS = ("core.keys", "core.ssh.authentication", "core.net.proxy")
# These parse secrets before a redactor can know them, so such an error loses what it quotes.
READ_NEW_SECRETS = ("core.sources", "core.yaml_text", "core.platforms")
_QUOTATION = re.compile(r"""['"\n].*""", re.DOTALL)
_LONGEST_MESSAGE = 400
_FRAMES_SHOWN, _FRAMES_LOGGED, _CAUSES_LOGGED = 6, 20, 4

_log = logging.getLogger(__name__)
# Where no log is kept, Python would print the errors unredacted.
logging.getLogger("bootmedic").addHandler(logging.NullHandler())


def describe_system() -> str:
    """Name the versions that a report of a fault needs."""
    system = f"{platform.system()} {platform.release()} {platform.machine()}"
    return f"bootmedic {__version__}, Python {platform.python_version()}, {system}"


def describe_crash(error: BaseException) -> str:
    """Return a few redacted lines for the user to report."""
    summary = " ".join(redacted_text(_summary(error), redactors_in_use()).split())
    if len(summary) > _LONGEST_MESSAGE:
        summary = f"{summary[:_LONGEST_MESSAGE]}…"
    return "\n".join([summary, *_places(error, _FRAMES_SHOWN), describe_system()])


def describe_for_log(error: BaseException) -> str:
    """Return the error and those that led to it. The log redacts them."""
    chain = [error]
    while len(chain) < _CAUSES_LOGGED and (cause := _cause_of(chain[-1])):
        chain.append(cause)
    parts = ([_summary(each, error), *_places(each, _FRAMES_LOGGED)] for each in chain)
    return "\nafter ".join(map("\n".join, parts))


def report_crash(part: str, error: Exception) -> str:
    """Log that a part failed while the rest goes on, and return what to tell the user."""
    if isinstance(error, BootmedicError):
        _log.warning("Could not check %s: %s", part, error.cause)
        return error.cause
    _log.error("Could not check %s", part, exc_info=error)
    return describe_crash(error)


def _cause_of(error: BaseException) -> BaseException | None:
    """`raise ... from None` hides an error on purpose, often for the secret in it."""
    return error.__cause__ if error.__suppress_context__ else error.__context__


def _summary(error: BaseException, *effects: BaseException) -> str:
    frames = (f for each in (error, *effects) for f, _ in traceback.walk_tb(each.__traceback__))
    modules = {f.f_globals.get("__name__", "").removeprefix("bootmedic.") for f in frames}
    summary = "".join(traceback.format_exception_only(error)).strip()
    if isinstance(error, BootmedicError):
        return summary
    if any(module.startswith(HOLD_TYPED_SECRETS) for module in modules):
        return f"{type(error).__name__}: [redacted]"
    quotes_data = not isinstance(error, AttributeError | NameError)  # those quote names in code
    if quotes_data and any(module.startswith(READ_NEW_SECRETS) for module in modules):
        return _QUOTATION.sub("[redacted]", summary)
    return summary


def _places(error: BaseException, most: int) -> list[str]:
    """Return where it happened, innermost first."""
    places = (
        f"  in {'/'.join(Path(f.f_code.co_filename).parts[-2:])}:{line} {f.f_code.co_name}"
        for f, line in traceback.walk_tb(error.__traceback__)
    )
    return list(places)[::-1][:most]
