"""Joins lines that a logger or terminal has cut, and finds the secrets that cross a cut."""

import re
from collections.abc import Iterator
from contextlib import suppress

from bootmedic.core.redaction.found import (
    MASK,
    STAMP,
    Detector,
    Found,
    Outcome,
    Place,
    Span,
    TooCostly,
    any_literal,
    line_end,
)
from bootmedic.core.redaction.prose import starts_a_message

_REACH = 4 << 10  # how much is joined on each side of a line's end
_NARROWEST = 72  # mail wraps here, and terminals at 80
_SHORTEST_LIMIT = 1000  # syslog cuts a message at 1 KB, conmon at 8 KB and journald at 48 KB
_NAMES = (b"password", b"passwd", b"token", b"secret", b"PASSWORD", b"TOKEN", b"SECRET")
_CUT_NAMES = {
    name[:at] + end + name[at:]
    for name in _NAMES
    for at in range(1, len(name) + 1)
    for end in (b"\n", b"\r\n")
}
_TRIGGER = rb""" std(?:out|err) P |\S\\\r?\n|(?:%s)["']?[:=]|://\S*\r?\n[^\s"]*@""" % any_literal(
    _CUT_NAMES
)
_PREFIX = re.compile(rb"\S{20,40} std(?:out|err) (?P<tag>[PF]) |%s" % STAMP)
_INDENT = re.compile(rb" {2,}+|\t++")  # a single space is a wrapped line's own
_NEW_ITEM = re.compile(
    rb"""[-*] |[#{}\[\]<"'$]|---|[\w./-]{1,80}+(?::\s|:\Z|=(?![=\s]|\Z))|export """
    rb"|[IWEF]\d{4} |\d{4}[-/]\d\d[-/]|[\w ,/-]{0,24}?\d\d:\d\d:\d\d"
)
_RANDOM = re.compile(rb"(?=\S{0,200}?[a-z])(?=\S{0,200}?[A-Z])(?=\S{0,200}?\d)\S{6}")
_CUT_NAME = re.compile(rb"""(?:%s)["']?[:=]""" % any_literal(_CUT_NAMES))


def _scan(place: Place) -> Outcome:
    data = place.data
    cuts = [*reversed(list(_cuts_before(data, place.start))), *_cuts_after(data, place.end)]
    if not cuts:
        return [], place.end
    first = max(data.rfind(b"\n", 0, cuts[0][0]) + 1, cuts[0][0] - _REACH)
    last = min(line_end(data, cuts[-1][1]), cuts[-1][1] + _REACH)
    starts, ends = [first, *(end for _, end in cuts)], [*(start for start, _ in cuts), last]
    pieces = list(zip(starts, ends, strict=True))
    found: list[Found] = []
    with suppress(TooCostly):  # each line is also scanned by itself, which masks such data
        for secret in place.scan_decoded(b"".join(data[start:end] for start, end in pieces)):
            parts = tuple(_located(secret, pieces))
            if parts and parts[-1][1] > cuts[0][0]:
                found.append(Found(parts[0][0], parts[-1][1], secret.kind, parts))
    return found, max(place.end, cuts[-1][1])


def _located(secret: Found, pieces: list[Span]) -> Iterator[Span]:
    """Yield where the parts of a secret in the joined text lie in the pieces."""
    offset = 0
    for start, end in pieces:
        for first, last in secret.parts or [(secret.start, secret.end)]:
            span = max(start, start + first - offset), min(end, start + last - offset)
            if span[0] < span[1]:
                yield span
        offset += end - start


def _cuts_before(data: bytes, position: int) -> Iterator[Span]:
    line = data.rfind(b"\n", 0, position) + 1
    while line and position - line < _REACH and (cut := _cut(data, line)):
        yield cut
        line = data.rfind(b"\n", 0, cut[0]) + 1


def _cuts_after(data: bytes, position: int) -> Iterator[Span]:
    line = position
    while line < len(data) and line - position < _REACH and (cut := _cut(data, line)):
        yield cut
        line = line_end(data, line)


def _cut(data: bytes, below: int) -> Span | None:
    """Return what parts the line at `below` from the one above, if it seems to continue it."""
    above = data.rfind(b"\n", 0, below - 1) + 1
    end = below - (2 if data.endswith(b"\r\n", 0, below) else 1)
    upper, lower = _PREFIX.match(data, above, end), _PREFIX.match(data, below)
    if not (upper and lower):
        return None
    if upper["tag"]:
        return (end, lower.end()) if upper["tag"] == b"P" else None
    if lower[0] and not upper[0]:
        return None
    indent = _INDENT.match(data, lower.end())
    start = indent.end() if indent else lower.end()
    if data.endswith(b"\\", above, end):
        return None if data.endswith(b" \\", above, end) else (end - 1, start)
    if data.endswith(MASK, above, end):  # it was judged while its width was still the true one
        return None
    if start == below and _CUT_NAME.search(data, max(end - 8, above), below + 10):
        return end, start
    if _NEW_ITEM.match(data, start) or not data[start : start + 1].strip():
        return None
    width = end - upper.end() if lower[0] else end - above
    full = width >= (_SHORTEST_LIMIT if lower[0] else _NARROWEST)
    if _RANDOM.match(data, start) or full:
        return None if starts_a_message(data, start, after_password=True) else (end, start)
    return None


WRAPPED_LINES = Detector(_TRIGGER, _scan, weak_trigger=rb"\n")
