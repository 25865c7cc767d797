"""Finds secrets in hexadecimal and base32. A hex dump is masked unread, as most are binary."""

import re
from base64 import b32decode, b32encode
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from bootmedic.core.redaction.found import (
    LONGEST,
    STAMP,
    UNREADABLE,
    Detector,
    Found,
    Outcome,
    Place,
    TooCostly,
    Trigger,
    any_literal,
)

_BYTE = rb"[0-9a-fA-F]{2}"
_BETWEEN = (b"", b" ", b":", rb"\\x", rb",? ?0x")
_SURELY_NOTICED = 10  # bytes of text; fewer would draw attention to many a digest
_OF_TEXT = rb"(?:[2-7][0-9a-fA-F]|0[9aAdD])"
_OF_BINARY = rb"(?i:\b(?:1f8b08|78(?:01|5e|9c|da)[0-9a-f]{12}|30(?:82..|81)?..02010[013]))"
_HEX = re.compile(
    rb"(?:\\++x%s){4,}+|(?:0x%s,? ?){4,}+|\b%s(?:[ :]%s\b){3,}+" % ((_BYTE,) * 4)
    + rb"|[0-9a-fA-F]{8,}+(?:\r?\n%s+[ \t]*+[0-9a-fA-F]{2,}+(?![^\s\"]))*+" % STAMP
)
_HEX_PREFIX = re.compile(rb"0x|[^0-9a-fA-F]")
_BASE32 = re.compile(rb"[A-Z2-7]{7,}+(?:\r?\n[A-Z2-7]++(?=[=\r\n]))*+=*+")
_LINE = re.compile(STAMP + rb"+[ \t]*+(?P<digits>\S[^\r\n]*+)")

# The rows of hexdump -C and Go's hex.Dump, of xxd and tcpdump, and of od, curl and OpenSSL.
_ROW = re.compile(
    rb"\b[0-9a-f]{8}  (?P<go>(?:[0-9a-f]{2} {1,2}+){1,16}+ *+\|(?:\\.|[^\r\n]){1,16}\|)"
    rb"|\b(?:0x)?[0-9a-f]{4,8}(?::| -)? {1,2}+(?P<other>(?:(?:[0-9a-f]{4} ){4,8}+"
    rb"|(?:[0-9a-f]{2}[ -]{1,2}+){8,16}+)(?:(?!\\n)[^\r\n]){0,64}+)"
    rb"|\b[0-9a-f]{7,8}: (?P<last>(?:[0-9a-f]{2,4} ){1,4} {8,}+[^\r\n]{1,16})"
)
_ROW_TRIGGER = (
    rb"[0-9a-f]{8}  [0-9a-f]{2} |[0-9a-f]{7}: [0-9a-f]{2,4} "
    rb"|[0-9a-f]{4}(?::| -)? {1,2}(?:(?:[0-9a-f]{4} ){4}|(?:[0-9a-f]{2}[ -]){8})"
)


def hex_detector(known: Iterable[bytes]) -> Detector:
    unnoticed = {text[:12] for text in known if len(text) < _SURELY_NOTICED or not text.isascii()}
    needles = {form for text in unnoticed for form in _hex_forms(text)}
    plain = rb"%s{%d}" % (_OF_TEXT, _SURELY_NOTICED)
    wrapped = rb"%s{4}\r?\n[ \t]*%s{6}" % (_OF_TEXT, _OF_TEXT)
    spaced = (rb"%s(?:%s%s){5}" % (_OF_TEXT, between, _OF_TEXT) for between in _BETWEEN[1:])
    trigger = Trigger(b"|".join((plain, wrapped, *spaced, _OF_BINARY, any_literal(needles))))
    return Detector(trigger.pattern, partial(_scan, _HEX, trigger, _hex_readings))


def base32_detector(known: Iterable[bytes]) -> Detector:
    needles = {b32encode(text)[: len(text) * 8 // 5] for text in known if len(text) < 10}
    trigger = Trigger(rb"[A-Z2-7]{14}|[A-Z2-7]{7}={3}|" + any_literal(needles))
    return Detector(trigger.pattern, partial(_scan, _BASE32, trigger, _base32_readings))


def _hex_forms(text: bytes) -> Iterator[bytes]:
    for digits in (text.hex(), text.hex(" "), text.hex(":")):
        yield from (digits.encode(), digits.upper().encode())


def _hex_readings(run: bytes) -> Iterator[bytes]:
    digits = _HEX_PREFIX.sub(b"", run).decode()
    for part in (digits, digits[1:]):  # a digit before it may be no part of it
        yield bytes.fromhex(part[: len(part) // 2 * 2])


def _base32_readings(run: bytes) -> Iterator[bytes]:
    letters = run.rstrip(b"=")
    for offset in range(8):
        part = letters[offset:]
        yield b32decode(part + b"A" * (-len(part) % 8))[: len(part) * 5 // 8]


def _scan(
    runs: re.Pattern[bytes],
    trigger: Trigger,
    readings: Callable[[bytes], Iterator[bytes]],
    place: Place,
) -> Outcome:
    data, found, done = place.data, [], place.start
    while (start := runs.search(data, done, place.end)) and (
        run := runs.match(data, start.start())
    ):
        done = run.end()
        if not trigger.first(data, run.start(), done):
            continue
        parts = tuple(line.span("digits") for line in _LINE.finditer(data, *run.span()))
        digits = b"".join(data[slice(*part)] for part in parts)
        try:
            if len(run[0]) > LONGEST:
                raise TooCostly
            kinds = [each.kind for text in readings(digits) for each in place.scan_decoded(text)]
        except TooCostly:
            kinds = [UNREADABLE]
        if kinds:
            found.append(Found(*run.span(), kinds[0], parts if len(parts) > 1 else ()))
    return found, max(done, place.end)


def _scan_rows(place: Place) -> Outcome:
    rows = _ROW.finditer(place.data, place.start, place.end)
    return [Found(*row.span(row.lastgroup or 0), "hex dump") for row in rows], place.end


HEX_DUMPS = Detector(_ROW_TRIGGER, _scan_rows)
