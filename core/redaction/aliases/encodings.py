"""Finds encoded stretches of text, reads them, and writes them back."""

import base64
import binascii
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

from bootmedic.core.redaction.base64_blobs import OF_TEXT, base64_cores, base64_readings
from bootmedic.core.redaction.found import MASK, any_literal, re2_options

_LETTER = r"(?:[\w+/-]|%2[BbFf]|\\+/)"
_PADDING = r"(?:=|%3[Dd]|\\+u003d){0,2}"
_LEAD = r"(?:\\+[nrt/]|\\+u00[0-9a-fA-F]{2}|%[0-9a-fA-F]{2})?"  # an escape's letters are no digits
_LAST_LINE = r"(?:(?:[\w+/]{4})*(?:[\w+/]{2}==|[\w+/]{3}=)|(?:[\w+/]{4}){3,})"
_WRAP = r"(?:\r?\n[ \t]*|(?:\\+r)?\\+n *|%0[Aa])"
# Text in base64, four letters to three bytes; then the starts of gzip, zlib and DER.
_SIGNS = OF_TEXT.decode() + r"|H4sI|\be[JN][\w+/-]{14}|\bMI[G-I][\w+/-]{40}"
_TEXT_IN_HEX = "(?:[2-7][0-9a-f]){14}"  # a digest is hardly ever so
_DUMP_ROW = r"[0-9a-f]{8}  (?:[0-9a-f]{2} {1,2}){1,16} *\|[ -~]{1,16}\|"
_ESCAPED_LETTER = r"(?:%|\\+x|\\+u00)(?:3[0-9]|[46][1-9a-f]|[57][0-9a])"
_SHORTEST_NEEDLE, _LONGEST_NEEDLE = 4, 20
_LARGEST_UNPACKED = 16 << 20
_WIDEST_WRAP = 80
_DEEPEST = 4

_ESCAPE = re.compile(rb"(?:%|\\+x|\\+u00)(3[0-9]|[46][1-9a-f]|[57][0-9a]|2[de]|5f)", re.IGNORECASE)
_LEADS = re.compile(_LEAD.encode())
_WRAPS = re.compile(f"({_WRAP})".encode())
_DUMPED = re.compile(rb"[0-9a-f]{8}  ((?:[0-9a-f]{2} {1,2}){1,16})")
_ESCAPED_DIGITS = re.compile(rb"%(2[BF])|%3D|\\+u003d|[\\=]", re.IGNORECASE)
_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x1a]")

Rewrite = Callable[[bytes], bytes]


class Reading(NamedTuple):
    """One decoding of a stretch of text, and the function that encodes it again."""

    content: bytes
    written: Rewrite | None = None  # None: it cannot be written back in the same shape


class Encodings:
    """Decodes base64, hex and escapes. `values` are sought even in very short stretches."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        starts = {value.encode(errors="replace")[:_LONGEST_NEEDLE] for value in values}
        needles = {
            form
            for start in starts
            for form in (start, start.upper(), start.capitalize())
            if len(form) >= _SHORTEST_NEEDLE
        }
        cores = {core for needle in needles for core in base64_cores(needle)}
        in_base64 = any_literal(cores).decode()
        in_hex = any_literal({needle.hex().encode() for needle in needles}).decode()
        kinds = (
            (rf"(?i)[\w.%\\-]*{_ESCAPED_LETTER}[\w.%\\-]*", _from_escapes),
            (rf"{_DUMP_ROW}(?:{_WRAP}{_DUMP_ROW})*", _from_dump),
            (rf"{_LEAD}(?:[\w+/]{{60,}}{_WRAP})+{_LAST_LINE}", _from_wrapped),
            (rf"(?i){_LEAD}[0-9a-f]*(?:{_TEXT_IN_HEX}|{in_hex})[0-9a-f]*", _from_hex),
            (rf"{_LEAD}{_LETTER}*(?:{_SIGNS}|{in_base64}){_LETTER}*{_PADDING}", _from_base64),
        )
        self._kinds = [_Kind(re2.compile(p.encode(), re2_options()), read) for p, read in kinds]

    def layers(self, block: bytes, depth: int = 0) -> Iterator[bytes]:
        """Yield the block, and all that is encoded in it."""
        yield block
        for kind in self._kinds if depth < _DEEPEST else ():
            for stretch in dict.fromkeys(block[start:end] for start, end in kind.spans(block)):
                for reading in kind.read(stretch):
                    yield from self.layers(reading.content, depth + 1)

    def clean(
        self, block: bytes, plain: Rewrite, leaks: Callable[[bytes], bool], depth: int = 0
    ) -> bytes:
        """Apply `plain` at every depth. Mask a stretch that `leaks` and cannot be re-encoded."""

        def rewritten(stretch: bytes, readings: Iterable[Reading]) -> bytes:
            for content, written in readings:
                if written and (new := self.clean(content, plain, leaks, depth + 1)) != content:
                    return written(new)
                if not written and any(map(leaks, self.layers(content, depth + 1))):
                    return _masked(stretch)
            return stretch

        for kind in self._kinds if depth < _DEEPEST else ():
            known: dict[bytes, bytes] = {}
            pieces: list[bytes] = []
            done = 0
            for start, end in kind.spans(block):
                if (old := block[start:end]) not in known:
                    known[old] = rewritten(old, kind.read(old))
                pieces += (block[done:start], known[old])
                done = end
            block = b"".join((*pieces, block[done:]))
        return plain(block)


class _Kind(NamedTuple):
    pattern: Any
    read: Callable[[bytes], Iterable[Reading]]

    def spans(self, block: bytes) -> Iterator[tuple[int, int]]:
        for match in self.pattern.finditer(block):
            start, end = match.span()
            lead = None if self.read is _from_escapes else _LEADS.match(block, start, end)
            yield lead.end() if lead else start, end


def _masked(stretch: bytes) -> bytes:
    """Mask each line separately, so that lines keep their numbers."""
    parts = _WRAPS.split(stretch)
    return b"".join(part if number % 2 else MASK for number, part in enumerate(parts))


def _from_escapes(stretch: bytes) -> Iterator[Reading]:
    """Undo needless escapes. The result is written back without them, as plain text."""
    content = _ESCAPE.sub(lambda escape: bytes.fromhex(escape[1].decode()), stretch)
    yield Reading(content, lambda _: content)


def _from_dump(stretch: bytes) -> Iterator[Reading]:
    yield Reading(bytes.fromhex(b" ".join(_DUMPED.findall(stretch)).decode()))


def _from_hex(stretch: bytes) -> Iterator[Reading]:
    for digits in (stretch, stretch[1:]):
        content = binascii.unhexlify(digits[: len(digits) // 2 * 2])
        if len(stretch) == len(content) * 2 and _is_text(content):
            yield Reading(content, binascii.hexlify)
            return
        yield Reading(content)


def _from_wrapped(stretch: bytes) -> Iterator[Reading]:
    lines = _WRAPS.split(stretch)[::2]
    if max(map(len, lines)) <= _WIDEST_WRAP and not stretch.islower():  # as digests are
        yield from (Reading(reading.content) for reading in _from_base64(b"".join(lines)))


def _from_base64(stretch: bytes) -> Iterator[Reading]:
    """Decode from each alignment, since a run may start with letters that are not base64."""
    letters = _ESCAPED_DIGITS.sub(lambda found: bytes.fromhex((found[1] or b"").decode()), stretch)
    for offset, content in enumerate(base64_readings(letters)):
        if not offset and _is_text(content):
            yield Reading(content, base64.b64encode)
            return
        if unpacked := _unpacked(content):
            yield Reading(unpacked)
            return
        yield Reading(content)


def _unpacked(content: bytes) -> bytes:
    """Decompress gzip or zlib, or return nothing."""
    with suppress(zlib.error):
        return zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(content, _LARGEST_UNPACKED)
    return b""


def _is_text(content: bytes) -> bool:
    return not _CONTROLS.search(content) and "\ufffd" not in content.decode(errors="replace")
