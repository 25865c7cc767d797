"""Finds secrets behind backslash and percent escapes and colour codes, and masks only those."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from bootmedic.core.redaction.found import UNREADABLE, Detector, Found, Outcome, Place, TooCostly

_LETTERS = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f"}


@dataclass(frozen=True)
class _Escaping:
    stretch: re.Pattern[bytes]  # what is decoded as one
    escape: re.Pattern[bytes]
    meaning: Callable[[re.Match[bytes]], bytes]

    def scan(self, place: Place) -> Outcome:
        found: list[Found] = []
        for stretch in self.stretch.finditer(place.data, place.start, place.end):
            decoded, escapes = self.escape.subn(self.meaning, stretch[0])
            try:
                if escapes and (hidden := place.scan_decoded(decoded)):
                    found += self._in_the_original(stretch, hidden)
            except TooCostly:
                found.append(Found(*stretch.span(), UNREADABLE))
        return found, place.end

    def _in_the_original(self, stretch: re.Match[bytes], hidden: list[Found]) -> list[Found]:
        # Where each escape ends in the decoded text, and how far the original is ahead by then.
        ends, shifts = [0], [stretch.start()]
        for escape in self.escape.finditer(stretch[0]):
            shifts.append(shifts[-1] + len(escape[0]) - len(self.meaning(escape)))
            ends.append(stretch.start() + escape.end() - shifts[-1])

        def moved(start: int, end: int) -> tuple[int, int]:
            last = bisect_left(ends, end)
            last -= last == len(ends) or ends[last] != end
            return start + shifts[bisect_right(ends, start) - 1], end + shifts[last]

        found = []
        for secret in hidden:
            start, end = moved(secret.start, secret.end)
            parts = tuple(moved(*part) for part in secret.parts)
            found.append(secret._replace(start=start, end=end, parts=parts))
        return found


def _unescaped(escape: re.Match[bytes]) -> bytes:
    text = escape[0][1:]
    if not text.startswith(b"u"):
        return _LETTERS.get(text, text)
    units = bytes.fromhex(text[1:].replace(b"\\u", b"").decode())
    return units.decode("utf-16-be", "replace").encode()


_BACKSLASHES = _Escaping(
    re.compile(rb'(?:[^"\\\n]++|\\.)++'),
    re.compile(
        rb"""\\(?:[nrtbf"'/\\]|u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|u[0-9a-fA-F]{4})"""
    ),
    _unescaped,
)
_PERCENT = _Escaping(
    re.compile(rb'(?<![^\s"])[^\s"%]*+%[^\s"]*+'),
    re.compile(rb"%[0-9a-fA-F]{2}"),
    lambda escape: bytes((int(escape[0][1:], 16),)),
)
_INVISIBLE = _Escaping(
    re.compile(rb"[^\n]++"),
    re.compile(rb"\x1b\[[0-?]*+[ -/]*+[@-~]|\0++|(\xc2\xa0)"),
    lambda escape: b" " if escape[1] else b"",  # a no-break space, from a web page
)

ESCAPES = (
    Detector(rb"\\[nrtbfu/]|\\{8}", _BACKSLASHES.scan, weak_trigger=rb"\\"),
    # Not for "e%3D" alone: a kubelet without its API logs "metadata.name%3D" in most lines.
    Detector(
        rb"(?m:^|[^e\n])%3D|%3[0-9a-fA-CEF]|%[0-24-9a-fA-F][0-9a-fA-F]",
        _PERCENT.scan,
        weak_trigger=b"%",
    ),
    Detector(rb"\x1b\[|\xc2\xa0|(?:[ -~]\x00){4}", _INVISIBLE.scan),
)
