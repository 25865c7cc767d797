"""Compiles the rules' patterns with RE2, which takes linear time whoever wrote them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import re2  # type: ignore[import-untyped]

from bootmedic.core.redaction.found import re2_options, re2_reason

_PART = re.compile(r'\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|"|\(\?P<\w+>', re.DOTALL)


def _options() -> Any:
    options = re2_options()  # named groups capture in spite of `never_capture`
    options.never_nl = True
    return options


def spelt(pattern: str, *, named: bool = False) -> bytes:
    """Rewrite a pattern for RE2, so that a quote also matches one that a logger escaped."""

    def respelt(part: re.Match[str]) -> str:
        if part[0] in ('"', r"\""):
            return r'(?:\\*")'
        return "(?:" if part[0].startswith("(") and not named else part[0]

    return b"(?m:%s)" % _PART.sub(respelt, pattern).encode()


def any_of(patterns: Iterable[str]) -> Any:
    """Compile patterns into one that matches any of them. Raises ValueError."""
    return _compiled(b"|".join(map(spelt, patterns)))


@cache
def capturing(pattern: str) -> Any:
    """Compile one pattern with its named groups. Raises ValueError."""
    return _compiled(spelt(pattern, named=True))


def captured(patterns: Iterable[str], text: bytes) -> dict[str, str]:
    """Return the named groups of the patterns that match. The first value for a name wins."""
    values: dict[str, str] = {}
    for pattern in patterns:
        if "(?P<" in pattern and (found := capturing(pattern).search(text)):
            for name, value in found.groupdict().items():
                if words := (value or b"").decode(errors="replace").strip("\\ "):
                    values.setdefault(name.decode() if isinstance(name, bytes) else name, words)
    return values


def which_of(patterns: Iterable[str]) -> Any:
    """Compile a set whose `Match(line)` gives the positions of the matching patterns, or None."""
    found = re2.Set.SearchSet(_options())
    for pattern in patterns:
        found.Add(spelt(pattern))
    found.Compile()
    return found


def _compiled(pattern: bytes) -> Any:
    try:
        return re2.compile(pattern, _options())
    except re2.error as error:
        raise ValueError(re2_reason(error)) from None
