"""Finds a known secret that a terminal or a logger has split over lines."""

import re
from collections import defaultdict
from collections.abc import Iterable

from bootmedic.core.redaction.found import (
    Detector,
    Found,
    Outcome,
    Place,
    Span,
    Trigger,
    any_literal,
)

_SHORTEST = 8  # the halves of a shorter one meet by chance
_TELLING = 4  # a first piece shorter than this is found from the second
_NEEDLE = 12
_LONGEST_STAMP = 200
_BREAK = rb"""(?:\\n)?["'\\ ]{0,2}\r?\n"""
_AT_A_BREAK = re.compile(_BREAK)
_BEFORE_A_BREAK = re.compile(_BREAK + rb"\Z")
_PIECE_START = re.compile(rb"""(?<![^\s"'])[^\r\n]""")


def split_detector(secrets: Iterable[str]) -> Detector:
    # For each needle: the secrets that hold it, and how far in.
    by_needle: dict[bytes, list[tuple[bytes, int]]] = defaultdict(list)
    first_pieces: set[bytes] = set()
    beginnings: set[bytes] = set()
    for secret in (each.encode(errors="replace") for each in secrets):
        if len(secret) >= _SHORTEST and b"\n" not in secret:
            by_needle[secret[:_TELLING]].append((secret, 0))
            first_pieces |= {secret[:size] for size in range(_TELLING, min(len(secret), _NEEDLE))}
            beginnings |= {secret[:_NEEDLE]}
            for skipped in range(1, _TELLING):
                by_needle[secret[skipped : skipped + _TELLING]].append((secret, skipped))
                beginnings.add(secret[skipped : skipped + _NEEDLE])
    trigger = Trigger(b"%s|(?:%s)%s" % (any_literal(beginnings), any_literal(first_pieces), _BREAK))

    def scan(place: Place) -> Outcome:
        data, found = place.data, []
        for start in trigger.starts(data, place.start, place.end):
            for secret, skipped in by_needle.get(data[start : start + _TELLING], ()):
                begins = _start_above(data, start, secret[:skipped]) if skipped else start
                if begins is not None and len(parts := _pieces(data, begins, secret)) > 1:
                    found.append(Found(begins, parts[-1][1], "known secret", tuple(parts)))
        return found, place.end

    return Detector(trigger.pattern, scan)


def _start_above(data: bytes, start: int, piece: bytes) -> int | None:
    """Return where the piece starts, if the line above ends in it."""
    line = data.rfind(b"\n", max(start - _LONGEST_STAMP, 0), start) + 1
    begins = data.rfind(piece, max(line - _NEEDLE, 0), line)
    return (
        begins if begins >= 0 and _BEFORE_A_BREAK.match(data, begins + len(piece), line) else None
    )


def _pieces(data: bytes, start: int, secret: bytes) -> list[Span]:
    """Return the spans of a secret over several lines, or nothing unless all of it is there."""
    pieces: list[Span] = []
    starts = [start]
    while size := max((sizes := {_piece_at(data, at, secret): at for at in starts}), default=0):
        pieces.append((sizes[size], sizes[size] + size))
        if not (secret := secret[size:]):
            return pieces
        line = data.index(b"\n", pieces[-1][1]) + 1
        stamp = data[line : line + _LONGEST_STAMP].partition(b"\n")[0]
        starts = [line + each.start() for each in _PIECE_START.finditer(stamp)][::-1]
    return []


def _piece_at(data: bytes, start: int, rest: bytes) -> int:
    """Return the length of the rest if it is here, or of as much of it as ends the line."""
    if data.startswith(rest, start):
        return len(rest)
    end = data.find(b"\n", start, start + len(rest) + _NEEDLE)
    for stop in range(end, max(end - _NEEDLE, start), -1):
        if rest.startswith(data[start:stop]) and _AT_A_BREAK.match(data, stop):
            return stop - start
    return 0
