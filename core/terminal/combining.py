"""Combining marks, for an engine whose cells hold one code point.

A character with its marks is swapped for a spare code point of the same width, and swapped
back when the row is read.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

_SPARE = {1: range(0x100000, 0x10FFFE), 2: range(0x3C000, 0x3FFFE)}  # private use; unassigned
_LONGEST = 12
_UNUSUAL = re.compile(r"[^\x00-\x7f]")


class CombiningMarks:
    """Maps each character with combining marks to a spare code point, and back."""

    def __init__(self) -> None:
        self._spare = {width: iter(codes) for width, codes in _SPARE.items()}
        self._stand_ins: dict[str, str] = {}
        self._meanings: dict[str, str] = {}

    def meaning(self, held: str) -> str:
        return self._meanings.get(held, held)

    def with_mark(self, held: str, mark: str, width: int) -> str:
        """Return the code point for a cell plus a mark. With no room, the mark is dropped."""
        cluster = self.meaning(held) + mark
        if cluster not in self._stand_ins:
            if len(cluster) > _LONGEST or (code := next(self._spare[width], None)) is None:
                return held
            self._stand_ins[cluster], self._meanings[chr(code)] = chr(code), cluster
        return self._stand_ins[cluster]


def split_at_marks(text: str) -> Iterator[tuple[str, str]]:
    """Yield pairs of text that an engine can take as it is, and the mark after it, if any."""
    start = 0
    if not text.isascii() and any(map(_is_special, set(_UNUSUAL.findall(text)))):
        for found in _UNUSUAL.finditer(text):
            if _is_special(char := found[0]):
                before, start = text[start : found.start()], found.end()
                yield (before, char) if is_mark(char) else (before + "\ufffd", "")
    yield text[start:], ""


def is_mark(char: str) -> bool:
    """Return whether a host's `wcwidth` gives the character no column."""
    if "\u1160" <= char <= "\u11ff":  # the vowels and finals of decomposed Hangul
        return True
    return char != "\xad" and unicodedata.category(char) in ("Mn", "Me", "Cf")


@lru_cache(maxsize=8192)
def _is_special(char: str) -> bool:
    return is_mark(char) or any(ord(char) in codes for codes in _SPARE.values())
