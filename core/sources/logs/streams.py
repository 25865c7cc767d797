"""Bytes that are read once, front to back, in bounded memory."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK = 1 << 18
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    OverflowError,
    RuntimeError,  # an unknown compression method, or headers without end
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
)
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,  # pzstd starts with a skippable frame
}
MAGIC = 10  # bytes that tell a format

Chunks = Iterator[bytes]
Damaged = Callable[[Exception], object]


def chunks_of(stream: IO[bytes]) -> Chunks:
    """Yield a stream's chunks, using `read1` so that damage loses nothing read before it."""
    read = getattr(stream, "read1", stream.read)
    while chunk := read(CHUNK):
        yield chunk


def stream_of(chunks: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Joined(iter(chunks)))


def peeked(chunks: Chunks, size: int) -> tuple[bytes, Chunks]:
    """Return the first bytes, and the chunks as if those had not been read."""
    head = b""
    while len(head) < size and (chunk := next(chunks, b"")):
        head += chunk
    return head[:size], chain([head] if head else [], chunks)


def until_damage(chunks: Chunks, damaged: Damaged) -> Chunks:
    try:
        yield from chunks
    except DAMAGE as error:
        damaged(error)


def is_compressed(head: bytes) -> bool:
    return any(re.match(magic, head) for magic in _COMPRESSIONS)


def decompressed(chunks: Chunks) -> Chunks:
    """Decompress gzip, xz, bzip2 or Zstandard. Anything else passes unchanged."""
    head, chunks = peeked(chunks, MAGIC)
    for magic, opened in _COMPRESSIONS.items():
        if re.match(magic, head):
            with opened(stream_of(chunks)) as stream:
                yield from chunks_of(stream)
            return
    yield from chunks


class _Joined(io.RawIOBase):
    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size

    def close(self) -> None:
        self._chunks = iter(())  # lets go of the files behind them
        super().close()
