"""Quotes arguments for a shell or for ssh_config."""

import re
import shlex
import sys
from collections.abc import Sequence
from enum import Enum, auto

_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\=+-][\w.:/\\=+@\[\]-]*")
_LIVE_IN_DOUBLE_QUOTES = re.compile(r'[$`"\\!]')
_LIVE_IN_POWERSHELL = re.compile(r'[$`%“”„]|\\"')
_PLAIN_IN_CONFIG = re.compile(r"[\w.:/@%+-]+")


class Shell(Enum):
    """The quoting rules of a system."""

    POSIX = auto()
    WINDOWS = auto()

    @classmethod
    def here(cls) -> "Shell":
        return cls.WINDOWS if sys.platform == "win32" else cls.POSIX

    def join(self, words: Sequence[str]) -> str:
        """Quote a ProxyCommand, which ssh runs with a shell, or on Windows with none."""
        return " ".join(map(_windows_word if self is Shell.WINDOWS else _posix_word, words))

    def typed(self, words: Sequence[str]) -> str:
        """Quote a command to paste. On Windows, one with `--%` suits only PowerShell."""
        line = self.join(words)
        if self is Shell.WINDOWS and _LIVE_IN_POWERSHELL.search(line):
            return f"{words[0]} --% {self.join(words[1:])}"
        return line


def config_word(text: str) -> str:
    if _PLAIN_IN_CONFIG.fullmatch(text):
        return text
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def without_tokens(text: str) -> str:
    """Escape `%` for the options in which ssh expands %h and its like."""
    return text.replace("%", "%%")


def _posix_word(word: str) -> str:
    if "'" in word and not _LIVE_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'  # easier to read than '"'"'
    return shlex.quote(word)


def _windows_word(word: str) -> str:
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # Backslashes are doubled only before a quote, the closing one too.
    escaped = re.sub(r'(\\*)"', r'\1\1\\"', word)
    return '"' + re.sub(r"(\\+)\Z", r"\1\1", escaped) + '"'
