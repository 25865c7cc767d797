"""Finds secrets in gzip, zlib and lists of decimal bytes."""

import re
import zlib

from bootmedic.core.redaction.found import (
    LONGEST,
    MASK,
    UNREADABLE,
    Detector,
    Found,
    Outcome,
    Place,
    TooCostly,
    any_literal,
)

GZIP = b"\x1f\x8b\x08"
# xz, Zstandard, zip and bzip2
OTHER_PACKINGS = (
    b"\xfd7zXZ\0",
    b"\x28\xb5\x2f\xfd",
    b"PK\x03\x04",
    *(b"BZh%d1AY&SY" % level for level in range(1, 10)),
)

_ZLIB = tuple(b"x" + level for level in (b"\x01", b"^", b"\x9c", b"\xda"))
_LARGEST_UNPACKED = 4 << 20
_STEP = 1024
# How Go prints bytes, how JSON lists them, and how the installer writes them into YAML.
_BETWEEN = rb"(?:,\s{0,64}+|\s{1,64}+(?:- )?|\r?\n[^\n]{1,200}?: {1,64}+- )"
_BYTE = rb"[0-9]{1,3}\b(?!:[0-9])"
_NUMBERS = re.compile(rb"\b%s(?:%s%s){3}" % (_BYTE, _BETWEEN, _BYTE))
_FOLLOWING = re.compile(rb"%s??(%s)" % (_BETWEEN, _BYTE))
_LOOKS_LIKE_NUMBERS = (
    rb"(?:[0-9]{2,3}(?:,\s*|\s+(?:- )?)){3}[0-9]{2}|- [0-9]+\r?\n.*- [0-9]+\r?\n"
    rb"|\b31[,\s-]+139\b|\b120[,\s-]+(?:156|218)\b|\b48[,\s-]+1(?:29|30)\b"  # gzip, zlib, DER
)


def _scan_packed(place: Place) -> Outcome:
    data, found, done = place.data, [], place.start
    if not done and data.startswith(OTHER_PACKINGS):
        return [Found(0, len(data), UNREADABLE)], len(data)
    if not done and data.startswith(_ZLIB):  # text can begin so too, so it is sought nowhere else
        end, kind = _unpack(place, 0)
        found += [Found(0, end, kind)] if kind else []
    while (start := data.find(GZIP, done, place.end)) >= 0:
        done, kind = _unpack(place, start)
        if kind:
            found.append(Found(start, done, kind))
    return found, max(done, place.end)


def _unpack(place: Place, start: int) -> tuple[int, str]:
    """Return where the packed data ends, and what kind of secret it holds, if any."""
    unpacker, content, end = zlib.decompressobj(wbits=47), bytearray(), start
    try:
        while not unpacker.eof:
            step = place.data[end : end + _STEP]
            end += len(step)
            content += unpacker.decompress(step)
            if not step or len(content) > _LARGEST_UNPACKED:
                raise TooCostly
        hidden = place.scan_decoded(bytes(content))
    except (zlib.error, TooCostly):
        if place.data.startswith(GZIP, start) and (content or not start or end - start > _STEP):
            return end, UNREADABLE
        if len(content) > _STEP:
            return end, UNREADABLE
        return start + len(GZIP), ""  # bytes that only happen to begin so
    return end - len(unpacker.unused_data), hidden[0].kind if hidden else ""


def _scan_numbers(place: Place) -> Outcome:
    data, found, done = place.data, [], place.start
    while run := _NUMBERS.search(data, done, place.end + _STEP):
        if run.start() >= place.end:
            break
        numbers, done = [], run.start()
        while number := _FOLLOWING.match(data, done):
            numbers.append(number.span(1))
            done = number.end()
        try:
            if done - run.start() > LONGEST:
                raise TooCostly
            hidden = place.scan_decoded(bytes(int(data[start:end]) % 256 for start, end in numbers))
        except TooCostly:
            hidden = [Found(0, 0, UNREADABLE)]
        if hidden:
            # With commas it may be a JSON array, in which only a number can stand for numbers.
            mask = b"0" if b"," in run[0] else MASK
            parts = tuple(numbers) if data.find(b"\n", run.start(), done) >= 0 else ()
            found.append(Found(run.start(), done, hidden[0].kind, parts, mask))
    return found, max(done, place.end)


PACKED = Detector(
    any_literal({GZIP, *OTHER_PACKINGS}) + rb"|\A(?:%s)" % any_literal(set(_ZLIB)), _scan_packed
)
NUMBER_LISTS = Detector(_LOOKS_LIKE_NUMBERS, _scan_numbers)
