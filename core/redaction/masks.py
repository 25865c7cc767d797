"""Puts masks over what was found, without changing the number of lines or breaking JSON."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from bootmedic.core.redaction.found import MASK, Found, Span, line_end

_STRING = rb'"(?:[^"\\\n]++|\\.)*+'
_BARE = rb"-?[0-9][0-9.eE+-]*+|true|false|null"
JSON_TOKENS = re.compile(rb'(?:[ \t\r{}\[\],:]++|%s"|%s)*+' % (_STRING, _BARE))
_JSON_LINE = re.compile(rb"%s(?:%s\\?)?\n?" % (JSON_TOKENS.pattern, _STRING))
_JSON_VALUE = re.compile(rb'(%s)"?|%s' % (_STRING, _BARE))
_ESCAPE = re.compile(rb"\\(?:u[0-9a-fA-F]{4}|.)")
_WITHIN_A_LINE = re.compile(rb"[^\r\n]++")


class Edit(NamedTuple):
    """The replacement of a span of bytes by a mask."""

    start: int
    end: int
    mask: bytes
    secret: Found


def exposed(data: bytes, found: list[Found]) -> list[Found]:
    """Return the secrets that are not already masked in full."""
    editor = _Editor(data)
    return [secret for secret in sorted(found, key=_by_place) if any(editor.edits(secret))]


def edits_for(data: bytes, found: list[Found]) -> list[Edit]:
    editor = _Editor(data)
    return merged(edit for secret in sorted(found, key=_by_place) for edit in editor.edits(secret))


def whole_edits_for(data: bytes, found: list[Found]) -> list[Edit]:
    """Return one edit for each secret, however many lines it has."""
    return merged(Edit(*_over_masks(data, each.start, each.end), MASK, each) for each in found)


def merged(edits: Iterable[Edit]) -> list[Edit]:
    """Merge the edits that overlap, so that they share one mask."""
    result: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
        if not result or edit.start >= result[-1].end:
            result.append(edit)
        elif edit.end > result[-1].end:
            result[-1] = result[-1]._replace(end=edit.end)
    return result


def applied(data: bytes, edits: list[Edit]) -> bytes:
    pieces, done = [], 0
    for edit in edits:
        pieces += [data[done : edit.start], edit.mask]
        done = edit.end
    return b"".join([*pieces, data[done:]])


def _by_place(secret: Found) -> int:
    return secret.start


def _over_masks(data: bytes, start: int, end: int) -> Span:
    """Widen a span so that it cuts no mask in two."""
    reach = len(MASK) - 1
    before = data.find(MASK, max(start - reach, 0), start + reach)
    after = data.find(MASK, max(end - reach, 0), end + reach)
    return start if before < 0 else before, end if after < 0 else after + len(MASK)


class _JsonLine:
    def __init__(self, data: bytes, start: int, end: int) -> None:
        self._values = list(_JSON_VALUE.finditer(data, start, end))
        self._value_ends = [value.end() for value in self._values]
        self._escapes = [escape.span() for escape in _ESCAPE.finditer(data, start, end)]

    def confine(self, start: int, end: int) -> Iterator[tuple[int, int, bytes]]:
        """Yield the parts of a span to mask, leaving quotes, punctuation and escapes valid."""
        start, end = self._escape_around(start)[0], self._escape_around(end)[1]
        for index in range(bisect_right(self._value_ends, start), len(self._values)):
            value = self._values[index]
            if value.start() >= end:
                return
            if value[1]:
                yield max(start, value.start() + 1), min(end, value.end(1)), MASK
            else:
                yield *value.span(), b'"%s"' % MASK

    def _escape_around(self, position: int) -> Span:
        index = bisect_right(self._escapes, (position, 0)) - 1
        inside = index >= 0 and position < self._escapes[index][1]
        return self._escapes[index] if inside else (position, position)


class _Editor:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._line = (0, 0)
        self._json_lines: dict[int, _JsonLine | None] = {}

    def edits(self, secret: Found) -> Iterator[Edit]:
        data = self._data
        for part in secret.parts or [(secret.start, secret.end)]:
            for piece in _WITHIN_A_LINE.finditer(data, *part):
                span = _over_masks(data, *piece.span())
                json = self._json_at(span[0]) if secret.mask == MASK else None
                places = json.confine(*span) if json else [(*span, secret.mask)]
                for start, end, mask in islice(places, 1 if secret.one_value else None):
                    if data[start:end].replace(mask, b""):
                        yield Edit(start, end, mask, secret)

    def _json_at(self, position: int) -> _JsonLine | None:
        data = self._data
        if not self._line[0] <= position < self._line[1]:
            self._line = data.rfind(b"\n", 0, position) + 1, line_end(data, position)
        start, end = self._line
        if start not in self._json_lines:
            is_json = _JSON_LINE.fullmatch(data, start, end) and data.find(b'"', start, end) >= 0
            self._json_lines[start] = _JsonLine(data, start, end) if is_json else None
        return self._json_lines[start]
