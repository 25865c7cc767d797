"""Matches OpenSSH's patterns: `*` and `?` are wild, and one negated match vetoes a list."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> re.Pattern[str]:
    # fnmatch's translation does not backtrack over many stars. Brackets are plain in OpenSSH.
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")))


def matches(name: str, patterns: Iterable[str]) -> bool:
    matched = False
    for pattern in patterns:
        plain = pattern.removeprefix("!")
        wild = "*" in plain or "?" in plain
        if _compiled(plain).fullmatch(name) if wild else plain == name:
            if pattern.startswith("!"):
                return False
            matched = True
    return matched


def permits(setting: str, algorithm: str) -> bool:
    """Whether a setting such as HostKeyAlgorithms keeps one of the usual algorithms."""
    if not setting or setting.startswith(("+", "^")):
        return True
    return matches(algorithm, setting.removeprefix("-").split(",")) != setting.startswith("-")
