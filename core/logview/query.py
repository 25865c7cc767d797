"""Compiles the user's search with RE2, which takes linear time whatever is typed."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import re2  # type: ignore[import-untyped]

from bootmedic.core.errors import UnusableInput
from bootmedic.core.redaction.found import re2_reason
from bootmedic.core.redaction.redactor import MASK

# Placeholders for hidden text. If these could match, `key=[a\[]` would test a hidden letter.
_STAND_IN = re.compile(rf"{re.escape(MASK)}|\ufffd|…$|$")


def compile_search(pattern: str, *, literal: bool = False, match_case: bool = True) -> Any:
    """Compile a pattern for blocks of UTF-8, which never matches across lines."""
    options = re2.Options()
    options.never_nl = options.never_capture = True
    options.log_errors = False
    options.case_sensitive = match_case
    spelt = pattern.encode(errors="replace")
    try:
        re2.compile(spelt := re2.escape(spelt) if literal else spelt, options)
        return re2.compile(b"(?m)" + spelt, options)
    except re2.error as error:
        raise UnusableInput(f"That is no regular expression: {re2_reason(error)}.") from None


class Query:
    """A search that matches only visible text, never a mask."""

    def __init__(self, text: str, *, regex: bool = False, match_case: bool = False) -> None:
        self.pattern = compile_search(text, literal=not regex, match_case=match_case)

    def matches(self, shown: str) -> bool:
        return any(self._byte_spans(shown))

    def spans(self, shown: str, most: int = 40) -> list[tuple[int, int]]:
        """Return the first matches in a redacted line, in characters."""
        data = shown.encode()
        return [
            (len(data[:start].decode(errors="ignore")), len(data[:end].decode(errors="ignore")))
            for start, end in islice(self._byte_spans(shown), most)
        ]

    def _byte_spans(self, shown: str) -> Iterator[tuple[int, int]]:
        data, start = shown.encode(), 0
        for stand_in in _STAND_IN.finditer(shown):
            stop = len(shown[: stand_in.start()].encode())
            for match in self.pattern.finditer(data, start, stop):
                yield match.span()
            start = stop + len(stand_in[0].encode())
