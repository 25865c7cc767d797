"""Finds secrets in base64, of either alphabet and at any alignment, wrapped over lines or not."""

import binascii
import math
import re
import string
from base64 import b64encode
from collections.abc import Iterable, Iterator

from bootmedic.core.redaction.found import (
    LONGEST,
    MASK,
    UNREADABLE,
    Detector,
    Found,
    Outcome,
    Place,
    Span,
    TooCostly,
    Trigger,
    any_literal,
)
from bootmedic.core.redaction.packed import GZIP, OTHER_PACKINGS

_STANDARD = (string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/").encode()
_ALPHABET = _STANDARD + b"-_"
_FROM_URL_SAFE, _TO_URL_SAFE = bytes.maketrans(b"-_", b"+/"), bytes.maketrans(b"+/", b"-_")
_SAME_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)
_RUN = re.compile(rb"[\w+/-]*+={0,2}")
_BREAK = re.compile(rb"\r?\n")
_INDENT = re.compile(rb"[ \t]*+")
_CLEAN_END = re.compile(rb"(?<==)|[\r\n\"']|\Z")
_NARROWEST_WRAP = 16
_LONGEST_STAMP = 200

# Four letters stand for three bytes, and for ASCII the first three come from these classes. Four
# such groups in a row are rare in digests, paths and words, and certain in 14 bytes of text.
OF_TEXT = rb"(?:[CDI-Za-f][AC-HQS-Xgi-nwyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589][\w+/-]){4}"
_OF_UTF_16 = rb"(?:[I-Za-f][AQgw][AB][\w+/-]A[C-H][AEIMQUYcgkosw048]A){2}"
# How a key in DER begins, and how zlib does.
_OF_BINARY = (
    rb"MII[\w+/-]{2}[AQgw]IBA|MI[E-H][\w+/-]AgE[ABD]|M[C-H][\w+/-]CAQ[AEM]|\be[JNAF][\w+/-]{12}"
)
_SURELY_NOTICED = 14
_LAYERS_UNTIL_NOTICED = 4  # by then the shortest secret has grown to that length


def base64_cores(data: bytes) -> Iterator[bytes]:
    """Yield, for each alignment, the letters that do not depend on the neighbouring bytes."""
    for before in range(3):
        core = b64encode(bytes(before) + data)[(0, 2, 3)[before] : (before + len(data)) * 4 // 3]
        yield from (core, core.translate(_TO_URL_SAFE))


def _needles(known: Iterable[bytes]) -> set[bytes]:
    """Return the encodings of secrets that are too short, or too odd, to look like encoded text."""
    needles = {core for flags in b"\0\b" for core in base64_cores(GZIP + bytes((flags,)))}
    needles |= {next(base64_cores(magic)) for magic in OTHER_PACKINGS}
    layer = set(known)
    for _ in range(_LAYERS_UNTIL_NOTICED):
        unnoticed = (text for text in layer if len(text) < _SURELY_NOTICED or not text.isascii())
        layer = {core for text in unnoticed for core in base64_cores(text[:24])}
        needles |= layer
    return needles


def base64_detector(known: Iterable[bytes]) -> Detector:
    trigger = Trigger(b"|".join((OF_TEXT, _OF_UTF_16, _OF_BINARY, any_literal(_needles(known)))))

    def scan(place: Place) -> Outcome:
        data, found, done = place.data, [], place.start
        while hit := trigger.first(data, done, place.end):
            start = done + len(data[done : hit[0]].rstrip(_ALPHABET))
            pieces = _pieces(data, _line_above(data, start) if done == place.start else start)
            if pieces[-1][1] <= start:
                pieces = _pieces(data, start)
            found += _judge(place, pieces)
            done = pieces[-1][1]
        return found, max(done, place.end)

    return Detector(trigger.pattern, scan)


def rest_of_blob(data: bytes, start: int) -> Found:
    """Return the remainder of an overlong blob whose beginning is already masked."""
    pieces = _pieces(data, start)
    start -= len(MASK) * data.endswith(MASK, 0, start)
    return Found(start, pieces[-1][1], UNREADABLE, ((start, pieces[0][1]), *pieces[1:]))


def _run_at(data: bytes, start: int) -> Span:
    match = _RUN.match(data, start)
    return match.span() if match else (start, start)


def _line_above(data: bytes, start: int) -> int:
    """Return the blob's start on the line above, if it only triggered on its second line."""
    newline = data.rfind(b"\n", max(start - _LONGEST_STAMP, 0), start)
    above = data[max(newline - _LONGEST_STAMP, 0) : max(newline, 0)]
    before = above.removesuffix(b"\r").rstrip(_ALPHABET)
    begins = newline - len(above) + len(before)
    run = above[len(before) :]
    if run == run.lower() or len(run) < _run_at(data, start)[1] - start:  # a digest, or a word
        return start
    following = _continuation(data, _run_at(data, begins))
    return begins if following and following[0] == start else start


def _pieces(data: bytes, start: int) -> list[Span]:
    pieces = [_run_at(data, start)]
    while following := _continuation(data, pieces[-1]):
        pieces.append(following)
        if following[1] - following[0] < pieces[-2][1] - pieces[-2][0]:
            break
    return pieces


def _continuation(data: bytes, piece: Span) -> Span | None:
    """Return the run on the next line, after an indent or a journal stamp that both share."""
    start, end = piece
    wrap = _BREAK.match(data, end)
    if not wrap or data[end - 1 : end] == b"=":
        return None
    head = data[max(start - _LONGEST_STAMP, 0) : start].rpartition(b"\n")[2]
    below = data[wrap.end() : wrap.end() + len(head)]
    pairs = zip(head.translate(_SAME_DIGITS), below.translate(_SAME_DIGITS), strict=False)
    shared = head[: next((at for at, (a, b) in enumerate(pairs) if a != b), len(below))]
    indent = _INDENT.match(data, wrap.end() + shared.rfind(b" ") + 1)
    run = _run_at(data, indent.end() if indent else wrap.end())
    is_a_dash = data[run[0] : run[1] + 1] in (b"- ", b"---\n")
    wide = max(end - start, run[1] - run[0]) >= _NARROWEST_WRAP
    return run if wide and run[0] < run[1] and not is_a_dash else None


def _judge(place: Place, pieces: list[Span]) -> list[Found]:
    try:
        if pieces[-1][1] - pieces[0][0] > LONGEST:
            raise TooCostly
        letters = b"".join(place.data[start:end] for start, end in pieces)
        hidden = [
            (offset + math.ceil(found.end * 4 / 3), found.kind)
            for offset, text in enumerate(base64_readings(letters))
            for found in place.scan_decoded(text)
        ]
    except TooCostly:
        return [Found(pieces[0][0], pieces[-1][1], UNREADABLE, tuple(pieces))]
    if not hidden:
        return []
    # A word that merely starts the next line stays, unless the secret runs into it.
    start, end = pieces[-1]
    untouched = max(hidden)[0] <= len(letters) - (end - start)
    if untouched and not _CLEAN_END.match(place.data, end):
        pieces = pieces[:-1]
    return [Found(pieces[0][0], pieces[-1][1], hidden[0][1], tuple(pieces))]


def base64_readings(letters: bytes) -> Iterator[bytes]:
    """Decode from each alignment, since a run may start with letters that are not base64."""
    letters = letters.rstrip(b"=").translate(_FROM_URL_SAFE)
    for offset in range(4):
        digits = letters[offset:]
        yield binascii.a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==")
