"""Decodes text files: UTF-8, or UTF-16 with a BOM, with any line ending."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

import webencodings

LONGEST_LINE = 1 << 20
_BLOCK = 1 << 20
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b]*+(?:\x07|\x1b\\)")
_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Return the text without anything that could drive a terminal or reorder a line."""
    return _CONTROL.sub("\ufffd", _ESCAPE_SEQUENCE.sub("", text).replace("\r", ""))


def decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    """Yield the chunks as text without NULs. Every reader, and the redactor, uses this.

    UTF-16 that was appended to a UTF-8 file leaves NULs, and two bad characters for its BOM.
    """
    pieces, _ = webencodings.iter_decode(chunks, webencodings.UTF8)
    plain = (piece.replace("\0", "").replace("\n\ufffd\ufffd", "\n") for piece in pieces)
    return filter(None, plain)


def decode(data: bytes) -> str:
    """Return the whole text, with LF for every line ending."""
    return "".join(decoded([data])).replace("\r\n", "\n").replace("\r", "\n")


def lines(stream: IO[bytes]) -> Iterator[str]:
    """Yield lines without their endings, in bounded memory. An overlong line is cut."""
    rest = ""
    for piece in _pieces(getattr(stream, "read1", stream.read)):
        *whole, rest = (rest + piece).split("\n")
        yield from map(_trimmed, whole)
        rest = rest[:LONGEST_LINE]
    if rest:
        yield _trimmed(rest)


def blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield UTF-8 blocks of whole lines that end in LF, split as `lines` does. CRs stay."""
    pieces = map(str.encode, _pieces(stream.read))
    block, rest = next(pieces, b""), b""
    while block:
        following = next(pieces, b"")
        if end := block.rfind(b"\n") + 1:
            # A last line without its end stays with the lines that it may continue.
            last = b"" if following else block[end:][:LONGEST_LINE]
            yield b"".join((rest, memoryview(block)[:end], last and last + b"\n"))  # one copy
            rest = block[end:] if following else b""
        else:
            rest += block
        rest, block = rest[:LONGEST_LINE], following
    if rest:
        yield rest + b"\n"


def _pieces(read: Callable[[int], bytes]) -> Iterator[str]:
    """Yield decoded text a block at a time, with every line ending in LF."""
    pieces = decoded(iter(partial(read, _BLOCK), b""))
    first = next(pieces, "")
    # A lone CR inside a line is relayed terminal output, unless the file has no other ending.
    only_cr = "\r" in first and "\n" not in first
    for piece in chain([first], pieces):
        yield piece.replace("\r", "\n") if only_cr else piece


def _trimmed(line: str) -> str:
    """Limit a line's length, and drop its CRs and the BOM that joined files leave."""
    line = line[:LONGEST_LINE].replace("\xa0", " ")  # as copied from a web page
    return line.rstrip("\r").removeprefix("\ufeff")
