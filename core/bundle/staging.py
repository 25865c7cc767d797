"""Holds a bundle's files, already redacted and compressed, until it is written.

They wait in temporary files that have no name, as gzip members that the archive takes as they are.
"""

import hashlib
import queue
import re
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO

from isal import isal_zlib

from bootmedic.core.bundle.sink import CutShort
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.bundle import Member, Missing, Redaction
from bootmedic.core.redaction.aliases import Aliases
from bootmedic.core.redaction.stream import StreamRedactor, Uninspectable
from bootmedic.core.sources.logs.streams import decompressed
from bootmedic.core.storage.temporary import temporary_space
from bootmedic.core.text import printable

_GZIP = 16 + isal_zlib.MAX_WBITS
_BLOCK = 1 << 20
_LONGEST_LINE = 4 << 20
_MOST_NOTED = 5000
_UNSAFE_IN_A_NAME = re.compile(r"[\t\n\\\ufffd]")  # on Windows a backslash would start a folder


def in_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the same bytes, cut at the ends of lines. An endless line is cut between words."""
    rest = b""
    for chunk in chunks:
        rest += chunk
        cut = rest.rfind(b"\n") + 1
        if not cut and len(rest) > _LONGEST_LINE:
            cut = max(rest.rfind(b" "), rest.rfind(b",")) + 1 or len(rest)
        if cut:
            yield rest[:cut]
            rest = rest[cut:]
    if rest:
        yield rest


def gzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    packer = isal_zlib.compressobj(wbits=_GZIP)
    yield from map(packer.compress, chunks)
    yield packer.flush()


class _Spool:
    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        self.end = 0

    def append(self, data: bytes) -> None:
        with self._open() as file:
            file.seek(self.end)
            while data:
                written = file.write(data)
                self.end, data = self.end + written, data[written:]

    def read(self, start: int, end: int) -> Iterator[bytes]:
        for offset in range(start, end, _BLOCK):
            with self._open() as file:
                file.seek(offset)
                data = file.read(min(_BLOCK, end - offset))
            yield data

    def close(self) -> None:
        with self._lock:
            self._file.close()

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with self._lock:
            if self._file.closed:
                raise Cancelled
            yield self._file


@dataclass(frozen=True)
class Staged:
    """One redacted, compressed file that waits in a temporary file."""

    member: Member
    redactions: tuple[Redaction, ...]
    spool: _Spool
    start: int
    end: int

    def packed(self) -> Iterator[bytes]:
        return self.spool.read(self.start, self.end)

    def content(self) -> Iterator[bytes]:
        return decompressed(self.packed())

    def text(self) -> Iterator[bytes]:
        return decompressed(self.content()) if self.member.path.endswith(".gz") else self.content()


class Staging:
    """Redacts and holds files. Every method may be called from several threads at once."""

    def __init__(self, redactor: StreamRedactor) -> None:
        self.redactor = redactor
        self.aliases: Aliases | None = None
        self.staged: dict[str, Staged] = {}
        self.missing: list[Missing] = []
        self._paths: set[str] = set()
        self._spools: list[_Spool] = []
        self._free: queue.SimpleQueue[_Spool] = queue.SimpleQueue()
        self._lock = threading.Lock()

    def add(
        self, path: str, chunks: Iterable[bytes], cancel: CancelToken, host: str | None = None
    ) -> bool:
        """Stage a file, and return whether it arrived whole. Raises as `Sink.add` does."""
        lacks: list[str] = []

        def until_cut() -> Iterator[bytes]:
            try:
                for chunk in chunks:
                    cancel.check()
                    yield chunk
            except CutShort as cut:
                lacks.append(f"it is cut short: {cut}")

        name = self._claim(path)
        try:
            self.staged[name] = self._redacted(name, until_cut())
        except Uninspectable as error:
            self.lack(Missing(path, f"it cannot be inspected for secrets: {error}", host))
            return False
        for why in lacks:
            self.lack(Missing(path, why, host))
        return not lacks

    def lack(self, missing: Missing) -> None:
        self.missing.append(replace(missing, what=printable(missing.what)))

    def keep(self, path: str, clean: Iterable[bytes]) -> Staged:
        """Store text that is free of secrets already. It does not become one of `staged`."""
        digest, size = hashlib.sha256(), 0

        def measured(content: Iterable[bytes]) -> Iterator[bytes]:
            nonlocal size
            for chunk in content:
                digest.update(chunk)
                size += len(chunk)
                yield chunk

        with self._spool() as spool:
            start = spool.end
            for packed in gzipped(measured(gzipped(clean) if path.endswith(".gz") else clean)):
                self._append(spool, packed)
            return Staged(Member(path, size, digest.hexdigest()), (), spool, start, spool.end)

    def everything(self, cancel: CancelToken) -> Iterator[bytes]:
        """Yield the names of the files, and then their text in whole lines."""
        yield "\n".join(self.staged).encode()
        for staged in self.staged.values():
            yield from _lines(staged, cancel)

    def disguise(self, aliases: Aliases, cancel: CancelToken) -> dict[str, str]:
        """Give every file its aliases, once all have arrived. Return each one's new path."""
        real, self.staged, self._paths, self.aliases = self.staged, {}, set(), aliases
        renamed = {path: self._claim(aliases.text(path)) for path in real}
        for path, old in real.items():
            new = self.keep(renamed[path], aliases.clean(_lines(old, cancel)))
            self.staged[renamed[path]] = _with_notes(new, old.redactions, old.member.redactions)
        return renamed

    def close(self) -> None:
        for spool in list(self._spools):
            spool.close()

    def _redacted(self, path: str, chunks: Iterable[bytes]) -> Staged:
        count = 0
        noted: list[Redaction] = []

        def note(redaction: Redaction) -> None:
            nonlocal count
            count += 1
            if count <= _MOST_NOTED:
                noted.append(redaction)

        staged = self.keep(path, self.redactor.clean(chunks, note))
        return _with_notes(staged, tuple(noted), count)

    def _claim(self, path: str) -> str:
        path = _UNSAFE_IN_A_NAME.sub("_", printable(path))
        folder, slash, name = path.rpartition("/")
        with self._lock:
            number = 1
            while path.lower() in self._paths:  # as a file system that ignores case would see it
                number += 1
                path = f"{folder}{slash}{number}-{name}"
            self._paths.add(path.lower())
        return path

    @contextmanager
    def _spool(self) -> Iterator[_Spool]:
        try:
            spool = self._free.get_nowait()
        except queue.Empty:
            with temporary_space("Putting the bundle together"):
                spool = _Spool()
            self._spools.append(spool)
        try:
            yield spool
        finally:
            self._free.put(spool)

    def _append(self, spool: _Spool, data: bytes) -> None:
        with temporary_space("Putting the bundle together"):
            spool.append(data)


def _lines(staged: Staged, cancel: CancelToken) -> Iterator[bytes]:
    for block in in_lines(staged.text()):
        cancel.check()
        yield block


def _with_notes(staged: Staged, notes: tuple[Redaction, ...], count: int) -> Staged:
    return replace(staged, member=replace(staged.member, redactions=count), redactions=notes)
