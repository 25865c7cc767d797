"""Tells text from what cannot be inspected."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from bootmedic.core import text
from bootmedic.core.redaction.packed import GZIP, OTHER_PACKINGS

_MAGIC = 16  # bytes that tell a format
_SLICE = 1 << 20
_ODD = bytes([*range(1, 7), *range(0x10, 0x1B), *range(0x1C, 0x20)])  # terminals use the others
_ORDINARY = bytes(set(range(256)) - set(_ODD))
_MANY = 32
_BINARY = re.compile(f"(?:[{_ODD.decode()}][^{_ODD.decode()}]{{0,40}}+){{{_MANY}}}")


class Uninspectable(Exception):
    """The content is not text, so nothing can be said about the secrets in it."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why


def as_text(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the text that a diagnosis would read in the chunks, as UTF-8 of bounded size."""
    slices = (chunk[at : at + _SLICE] for chunk in chunks for at in range(0, len(chunk), _SLICE))
    head = b""
    for piece in slices:
        if len(head := head + piece) >= _MAGIC:
            break
    if head.startswith((GZIP, *OTHER_PACKINGS)):
        raise Uninspectable("it is compressed")
    yield from map(str.encode, text.decoded(chain([head], slices)))


def check_is_text(data: bytes) -> None:
    """Raise Uninspectable if any part of the output of `as_text` is dense with controls."""
    if data.isascii() or len(data.translate(None, _ORDINARY)) < _MANY:
        return
    if _BINARY.search(data.decode(errors="replace")):
        raise Uninspectable("it holds binary data")
