"""Rewrites text in two steps: RE2 finds the few candidate stretches, and `re` rewrites those."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

import re2  # type: ignore[import-untyped]

from bootmedic.core.redaction.aliases.spelling import ESCAPE, FLAGS, START, either
from bootmedic.core.redaction.found import re2_options

# A pattern, with no group that captures and no bare `|`, and what replaces a match.
Shape = tuple[str, Callable[[re.Match[str]], str]]

# A stretch shows the escapes around a value. It stops short of ports and paths, so it recurs.
_NEIGHBOURS = r"[\w.%@+;(\[\\-]*"
_LONGEST_CACHED = 400
_HOST_COLUMN = re.compile(rb"^(?:\w{3} [ \d]\d |\d{4}-\d\d-\d\dT)\d\d:\S+( [\w.-]+ )", re.MULTILINE)
_STAND_IN = b" \0 "


class Rewriter:
    """Replaces in one pass, so that no alias is taken for a real value. Earlier shapes win."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        patterns, self._replacements = zip(
            *shapes, (either([ESCAPE]), lambda match: match[0]), strict=True
        )
        branches = []
        # Asking once whether a word starts here, and not for each shape, halves the time.
        for start, group in groupby(
            patterns, lambda pattern: START if pattern.startswith(START) else ""
        ):
            branches.append(start + either(f"{each.removeprefix(start)}()" for each in group))
        self._pattern = re.compile(either(branches), FLAGS)

    def __call__(self, text: str) -> str:
        return self._pattern.sub(self._replace, text)

    def _replace(self, match: re.Match[str]) -> str:
        replacement: str = self._replacements[(match.lastindex or 0) - 1](match)
        return replacement


class Finder:
    """Finds the stretches of a block that contain a trigger."""

    def __init__(self, triggers: Iterable[str]) -> None:
        options = re2_options()
        options.longest_match, options.case_sensitive = True, False
        stretch = f"{_NEIGHBOURS}(?:{either(triggers)}{_NEIGHBOURS})+"
        self._pattern: Any = re2.compile(stretch.encode(), options)

    def spans(self, block: bytes) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._pattern.finditer(block))


class Scanner:
    """Applies a Rewriter to the stretches that a Finder picks, and caches the results."""

    def __init__(self, triggers: Iterable[str], rewrite: Rewriter, values: Iterable[str]) -> None:
        self._finder, self._rewrite = Finder(triggers), rewrite
        phrases = (value.encode(errors="replace") for value in values if " " in value)
        self._in_phrases = {word for phrase in phrases for word in phrase.split()}
        self._cached = lru_cache(maxsize=1 << 15)(self._stretch)

    def clean(self, block: bytes) -> bytes:
        column = _HOST_COLUMN.search(block, 0, 4096)
        if not column or b"\0" in block or column[1].strip().lower() in self._in_phrases:
            return self._clean(block)
        # A journal names its host on every line. Setting that aside saves a match for each.
        host = column[1]
        return self._clean(block.replace(host, _STAND_IN)).replace(_STAND_IN, self._clean(host))

    def _clean(self, block: bytes) -> bytes:
        pieces: list[bytes] = []
        done = 0
        for start, end in self._finder.spans(block):
            old = block[start:end]
            new = self._cached(old) if end - start <= _LONGEST_CACHED else self._stretch(old)
            if new != old:
                pieces += (block[done:start], new)
                done = end
        return b"".join((*pieces, block[done:]))

    def _stretch(self, stretch: bytes) -> bytes:
        return self._rewrite(stretch.decode("latin-1")).encode("latin-1")
