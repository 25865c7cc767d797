"""Peeks at the start of a file without consuming it."""

from dataclasses import replace

from bootmedic.core import text
from bootmedic.core.sources.logs import streams
from bootmedic.core.sources.logs.members import Member


class Sample:
    """Reads a file's start and keeps it for the real reader, as a tar is read only once."""

    def __init__(self, file: Member) -> None:
        self._file = file
        self._read: list[bytes] = []
        self._rest: streams.Chunks | None = None
        self._damage: list[Exception] = []

    def head(self, size: int) -> bytes:
        plain = streams.until_damage(streams.decompressed(self._from_start()), lambda _: None)
        return streams.peeked(plain, size)[0]

    def text(self, size: int = 1 << 18) -> str:
        return text.decode(self.head(size))

    def whole(self) -> Member:
        if self._rest is None:
            return self._file
        return replace(self._file, open=lambda: streams.stream_of(self._to_end()))

    def _from_start(self) -> streams.Chunks:
        if self._rest is None:
            self._rest = streams.until_damage(self._file.chunks(), self._damage.append)
        yield from self._read
        while chunk := next(self._rest, b""):
            self._read.append(chunk)
            yield chunk

    def _to_end(self) -> streams.Chunks:
        yield from self._read
        yield from self._rest or ()
        if self._damage:
            raise self._damage[0]
