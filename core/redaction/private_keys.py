"""Finds private keys: whole or cut short, on one line or among the other lines of a journal."""

import re
from collections.abc import Iterator

from bootmedic.core.redaction.found import Detector, Found, Outcome, Place, Span

_LONGEST_KEY = 32 << 10  # with a logger's prefix on every line
_LONGEST_GAP = 4  # lines without any of a key, after which one that has lost an edge is over
_EDGE = re.compile(rb"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_ON_THE_SAME_LINE = re.compile(rb"(?:(?:\\++[rn])++ *+[A-Za-z0-9+/=]++| ?[A-Za-z0-9+/=]{16,}+)*+")
_BODY = re.compile(
    rb"(?m)(?<![A-Za-z0-9+/])(?:"
    rb"(?=[a-z0-9+/]*+[A-Z])[A-Za-z0-9+/]{40,}+=*+"  # a full line; digests have no capitals
    rb"|[A-Za-z0-9+/]++=++(?=\"?\r?$)"  # a padded last line
    rb"|^[A-Za-z0-9+/]++(?=\r?$))"
)
_LAST_WORD = re.compile(rb"(?<![A-Za-z0-9+/])([A-Za-z0-9+/]++)\"?\r?\n")


def _scan(place: Place) -> Outcome:
    data, found, done = place.data, [], place.start
    while edge := _EDGE.search(data, done, place.end):
        parts = _from_beginning(data, edge) if edge[1] == b"BEGIN" else _before_end(data, edge)
        found.append(Found(parts[0][0], parts[-1][1], "private key", tuple(parts)))
        done = parts[-1][1]
    return found, max(done, place.end)


def _from_beginning(data: bytes, begin: re.Match[bytes]) -> list[Span]:
    following = _EDGE.search(data, begin.end(), begin.end() + _LONGEST_KEY)
    limit = following.start() if following else min(begin.end() + _LONGEST_KEY, len(data))
    end = following if following and following[1] == b"END" else None
    if end and data.find(b"\n", begin.end(), limit) < 0:
        return [(begin.start(), end.end())]
    rest = _ON_THE_SAME_LINE.match(data, begin.end(), limit)
    first = (begin.start(), rest.end() if rest else begin.end())
    body = [match.span() for match in _BODY.finditer(data, first[1], limit)]
    if not end:
        return [first, *_close_together(data, first, body)]
    return sorted({first, *body, *_last_line(data, first[1], limit), end.span()})


def _last_line(data: bytes, start: int, end: int) -> list[Span]:
    """Find a key's last line, which is too short to be recognised except by its position."""
    stop = data.rfind(b"\n", start, end) + 1
    word = _LAST_WORD.search(data, max(data.rfind(b"\n", start, max(stop - 1, 0)), start), stop)
    return [word.span(1)] if word else []


def _before_end(data: bytes, end: re.Match[bytes]) -> list[Span]:
    """Find the lines of a key before its END line, as a log may start in the middle of it."""
    start = max(end.start() - _LONGEST_KEY, 0)
    start = max(data.rfind(b"PRIVATE KEY", start, end.start()), start)
    body = [match.span() for match in _BODY.finditer(data, start, end.start())]
    body = list(_close_together(data, end.span(), body[::-1]))
    last = _last_line(data, body[0][1], end.start()) if body else []
    return sorted({*body, *last, end.span()})


def _close_together(data: bytes, previous: Span, spans: list[Span]) -> Iterator[Span]:
    for span in spans:
        if data.count(b"\n", *sorted((previous[0], span[0]))) > _LONGEST_GAP:
            return
        yield (previous := span)


PRIVATE_KEYS = Detector(rb"PRIVATE KEY(?: BLOCK)?-----", _scan)

# In DER a key begins with a version number, and a certificate with another sequence.
_BINARY = (
    rb"(?s)\A(?:\x30(?:\x82..|\x81.|[\x20-\x7f])\x02\x01[\x00\x01\x03][\x02\x04\x30]"
    rb"|openssh-key-v1\x00)"
)
_BINARY_START = re.compile(_BINARY)


def _scan_binary(place: Place) -> Outcome:
    """Report all of the data if it starts as a binary key, as only decoded data can."""
    whole = not place.start and _BINARY_START.match(place.data)
    return ([Found(0, len(place.data), "private key")] if whole else []), len(place.data)


BINARY_KEYS = Detector(_BINARY, _scan_binary)
