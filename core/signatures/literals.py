"""Finds plain words that every match of a pattern holds.

An automaton for a thousand patterns with wildcards spends most of its time building its states.
One for their plain words is small, and tells which few patterns are worth trying.
"""

import re
from collections.abc import Iterator
from functools import cache

# A quote is not plain, since it also matches an escaped one.
_TOKEN = re.compile(
    r'(?P<plain>(?:[^][\\.^$"()|?*+{]|\\[^\w"])+)(?![?*+{])'
    r"|(?P<other>\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\((?:\?(?:P<\w+>|:))?|.)"
    r"(?P<repeat>(?:[?*+]|\{\d+(?:,\d*)?\})\??)?"
)
_UNSUPPORTED = re.compile(r"\(\?[^:P]|\\[QpPxC0-9]|[^ -~]")  # flags, and escapes with arguments
_SHORTEST = 14  # characters; shorter words are in too many harmless lines


@cache
def literals_of(pattern: str) -> tuple[str, ...]:
    """Return literals, one of which every match contains, or else the pattern itself."""
    body = pattern.removeprefix("(?i)")
    words = [""] if _UNSUPPORTED.search(body) else _of_group(_TOKEN.finditer(body))
    if _shortest(words) < _SHORTEST:
        return (pattern,)
    return tuple(pattern.removesuffix(body) + word for word in words)


def _of_group(tokens: Iterator[re.Match[str]]) -> list[str]:
    """Return a required literal for each branch of a group, or "" for a branch without one."""
    words: list[str] = []
    best = [""]  # of this branch
    for token in tokens:
        if plain := token["plain"]:
            best = max(best, [plain], key=_shortest)
        elif token["other"].startswith("("):
            best = max(best, _of_group(tokens), key=_shortest)
        elif token["other"] == "|":
            words, best = words + best, [""]
        elif token["other"] == ")":
            return [""] if token["repeat"] else words + best
    return words + best


def _shortest(words: list[str]) -> int:
    return min(map(len, words))
