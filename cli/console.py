"""The user's terminal: colour, questions and progress. With no terminal, nothing prompts."""

import getpass
import os
import shutil
import sys
import textwrap
import threading
from typing import TextIO

from bootmedic.cli.local_terminal import echo_restored, is_terminal
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.prompts import Question
from bootmedic.core.text import printable

_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "blue": "34"}
_screen = threading.Lock()  # held while a question waits for its answer


class Style:
    """Makes text safe to print, and colours it if the stream is a terminal."""

    def __init__(self, stream: TextIO) -> None:
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        legacy_console = sys.platform == "win32" and "WT_SESSION" not in os.environ
        self.colour = stream.isatty() and not plain and not legacy_console
        self.width = (
            min(shutil.get_terminal_size((100, 24)).columns, 110) if stream.isatty() else 100
        )

    def __call__(self, text: str, *effects: str) -> str:
        text = printable(text)
        if not (self.colour and effects and text):
            return text
        return f"\x1b[{';'.join(_CODES[effect] for effect in effects)}m{text}\x1b[0m"


def interactive() -> bool:
    return is_terminal(sys.stdin) and is_terminal(sys.stderr)


def say(text: str) -> None:
    """Print a message to standard error, which leaves standard output for the result."""
    print(printable(text), file=sys.stderr, flush=True)


def ask(question: str, *, secret: bool = False) -> str:
    try:
        if secret:
            with echo_restored():
                return getpass.getpass(printable(question))
        print(printable(question), end="", file=sys.stderr, flush=True)
        return input()
    except EOFError:
        return ""


def prompt(question: Question, cancel: CancelToken) -> list[str] | None:
    """Ask one of the engine's questions. Empty answers decline it."""
    with _screen:
        cancel.check()
        say(f"\n{question.title}\n{question.explanation}")
        if question.verbatim:
            say(f"\n{textwrap.indent(question.verbatim, '  ')}\n")
        if question.agreement:
            return [] if confirm(f"{question.agreement}?") else None
        answers = [ask(f"{field.label}: ", secret=field.secret) for field in question.fields]
    return answers if any(answers) else None


def confirm(question: str) -> bool:
    return interactive() and ask(f"{question} [y/N] ").strip().lower() in ("y", "yes")


class ProgressLine:
    """One line that rewrites itself on a terminal. Elsewhere only its first text is printed."""

    def __init__(self) -> None:
        self._shown = ""

    @property
    def wanted(self) -> bool:
        """Return whether a new text would be shown."""
        return not _screen.locked() and (sys.stderr.isatty() or not self._shown)

    def show(self, text: str) -> None:
        if not self.wanted:
            return
        if sys.stderr.isatty():
            text = printable(text)[: shutil.get_terminal_size().columns - 1]
            print(f"\r{text.ljust(len(self._shown))}", end="", file=sys.stderr, flush=True)
        else:
            say(text)
        self._shown = text

    def close(self) -> None:
        if sys.stderr.isatty() and self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
