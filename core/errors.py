"""Errors that are meant for the user."""

from typing import NamedTuple


class BootmedicError(Exception):
    """An error that tells the user what went wrong and what to do next, without a traceback."""

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(f"{cause} {next_step}".strip())
        self.cause = cause
        self.next_step = next_step


class UnusableInput(BootmedicError):
    """A path, option or typed value that cannot be used."""


class Refusal(BootmedicError):
    """The other side refused the request, so it is certain that nothing was changed."""


class Choice(NamedTuple):
    """One of the cases at a path."""

    path: str  # opens it
    name: str  # of its files or folders
    summary: str = ""  # its cluster, and what it consists of


class SeveralCases(UnusableInput):
    """A folder or an archive holds more than one case, and only the user can choose."""

    def __init__(self, path: str, choices: list[Choice]) -> None:
        width = max(len(choice.path) for choice in choices)
        lines = (f"  {choice.path:{width}}  {choice.summary}".rstrip() for choice in choices)
        super().__init__(
            f"{path} holds {len(choices)} separate installs.",
            "\n".join(["Open one of them:", *lines]),
        )
        self.choices = choices


class Cancelled(Exception):
    """The work was cancelled. Nothing is shown to the user."""


def reason(error: BaseException) -> str:
    """Return an error's message without its errno, or its class name if it has no message."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
