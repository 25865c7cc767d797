"""Iterates over the files of a zip or tar in stored order, within limits on size and count."""

import errno
import io
import stat
import tarfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Self, cast

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput, reason
from bootmedic.core.sources.logs import streams
from bootmedic.core.sources.logs.omissions import Reason
from bootmedic.core.sources.logs.streams import Chunks, Damaged

MOST_MEMBERS = 200_000
MOST_BYTES = 20 << 30
MOST_EXPANSION = 500  # times the archive's own size, once past FREE_EXPANSION
FREE_EXPANSION = 1 << 30
MOST_NESTING = 4
DEEPEST_MEMBER = 64
LARGEST_HELD_ZIP = 64 << 20

UNPACK_IT = "Unpack it yourself, and open the part that you need."
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")

_LARGEST_HEADER = 1 << 20
_LARGEST_PADDING = 1 << 20

Opener = Callable[[], IO[bytes]]


class PastLimit(UnusableInput):
    """An archive exceeds a limit on its size, its number of files or its nesting."""

    def __init__(self, name: str, excess: str) -> None:
        super().__init__(f"{name} {excess}.", UNPACK_IT)
        self.excess = excess


class PasswordProtected(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class Member:
    """A file in a folder or an archive. One in a tar can be read only until the next is taken."""

    path: str
    size: int
    modified: float
    open: Opener
    is_folder: bool = False
    zipped: bool = False  # it can be opened at any time, and its own time has no zone
    unread: Reason | None = None  # why it cannot be opened

    def chunks(self) -> Chunks:
        with self.open() as stream:
            yield from streams.chunks_of(stream)


class UnpackLimits:
    """Limits what one file, with all that is nested in it, may unpack to."""

    def __init__(self, name: str, size: int, cancel: CancelToken) -> None:
        self._name = name
        self.cancel = cancel
        self._most_bytes = min(MOST_BYTES, max(FREE_EXPANSION, size * MOST_EXPANSION))
        self._members = self._bytes = 0

    def spend(self, size: int = 0, members: int = 0) -> None:
        self.cancel.check()
        self._members += members
        self._bytes += size
        if self._members > MOST_MEMBERS:
            raise PastLimit(self._name, f"holds more than {MOST_MEMBERS:,} files")
        if self._bytes > self._most_bytes:
            limit = self._most_bytes / (1 << 30)
            raise PastLimit(self._name, f"unpacks to more than {limit:.0f} GB")

    def metered(self, chunks: Chunks) -> Chunks:
        for chunk in chunks:
            self.spend(len(chunk))
            yield chunk

    def enter(self, depth: int) -> None:
        if depth > MOST_NESTING:
            raise PastLimit(self._name, f"holds archives nested more than {MOST_NESTING} deep")


def describe_damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno:
        return f"could not be read ({reason(error)})"
    return f"is damaged or cut short ({reason(error)}); the rest was read"


def is_tar(head: bytes) -> bool:
    with suppress(tarfile.HeaderError):
        return bool(tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace"))
    return False


def members(archive: Member, limits: UnpackLimits, damaged: Damaged) -> Iterator[Member]:
    """Yield those of `all_members` that can be opened."""
    return (member for member in all_members(archive, limits, damaged) if not member.unread)


def all_members(archive: Member, limits: UnpackLimits, damaged: Damaged) -> Iterator[Member]:
    """Yield each member until any damage, which may be reported twice. Raises PastLimit."""
    try:
        with archive.open() as file:
            raw = streams.until_damage(streams.chunks_of(file), damaged)
            magic, raw = streams.peeked(raw, streams.MAGIC)
            if magic.startswith(ZIP_MAGIC):
                in_place = file.seekable() and not archive.zipped
                yield from _in_zip(file if in_place else _held(raw, archive.size), limits)
            else:
                plain = streams.until_damage(streams.decompressed(raw), damaged)
                yield from _in_tar(_ForwardOnlyReader(plain, limits), limits)
    except streams.DAMAGE as error:
        damaged(error)


def _held(chunks: Chunks, size: int) -> IO[bytes]:
    """Read a zip into memory, since it is read from its end and a stream cannot seek."""
    if size > LARGEST_HELD_ZIP:
        advice = f"a zip over {LARGEST_HELD_ZIP >> 20} MB must be opened by itself"
        raise OSError(errno.EFBIG, advice)
    held = io.BytesIO()
    held.writelines(chunks)
    return held


def _in_zip(file: IO[bytes], limits: UnpackLimits) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        listed = archive.infolist()
        limits.spend(sum(info.file_size for info in listed), len(listed))
        if any(info.flag_bits & 1 for info in listed):
            raise PasswordProtected("it is protected by a password")
        for info in listed:
            limits.spend()
            if path := _safe(info.filename):
                modified = time.mktime((*info.date_time, 0, 0, -1))
                is_folder = info.filename.endswith(("/", "\\"))
                opener = partial(archive.open, info)
                is_link = stat.S_ISLNK(info.external_attr >> 16)
                unread = Reason.LINK if is_link else _misplaced(path)
                yield Member(path, info.file_size, modified, opener, is_folder, True, unread)


def _in_tar(reader: "_ForwardOnlyReader", limits: UnpackLimits) -> Iterator[Member]:
    with tarfile.TarFile(fileobj=cast("IO[bytes]", reader), tarinfo=_StrictHeader) as archive:
        while info := archive.next():
            vars(archive)["members"].clear()  # it would keep every header
            limits.spend(max(info.size, 0), members=1)
            if path := _safe(info.name):
                opener = partial(streams.stream_of, reader.part(info.size))
                unread = _not_plain(info) or _misplaced(path)
                yield Member(path, info.size, info.mtime, opener, info.isdir(), unread=unread)
    reader.read(_LARGEST_PADDING)  # a compressed stream is checked only at its end


def _safe(name: str) -> str:
    """Make a member's name a relative path of valid Unicode."""
    name = name.encode(errors="replace").decode().replace("\\", "/")
    return "/".join(part for part in name.split("/") if part not in ("", ".", ".."))


def _not_plain(info: tarfile.TarInfo) -> Reason | None:
    if info.issym() or info.islnk():
        return Reason.LINK
    if info.issparse():
        return Reason.SPARSE
    return None if info.isdir() or info.isfile() else Reason.NO_LOG


def _misplaced(path: str) -> Reason | None:
    parts = path.split("/")
    if "__MACOSX" in parts or parts[-1].startswith("._"):  # what macOS adds to an archive
        return Reason.NO_LOG
    return Reason.TOO_DEEP if len(parts) > DEEPEST_MEMBER else None


class _ForwardOnlyReader:
    """A file for tarfile that seeks only forward. Its own streaming mode copies too much."""

    def __init__(self, chunks: Chunks, limits: UnpackLimits) -> None:
        self._chunks = chunks
        self._limits = limits
        self._chunk = b""
        self._used = self._position = 0

    def part(self, size: int) -> Chunks:
        while size > 0:
            if self._used == len(self._chunk):
                self._limits.spend()
                self._chunk, self._used = next(self._chunks, b""), 0
            if not (piece := self._chunk[self._used : self._used + size]):
                return
            self._advance(len(piece))
            size -= len(piece)
            yield piece

    def read(self, size: int) -> bytes:
        if size > _LARGEST_HEADER:
            raise tarfile.ReadError("a header is too large")
        if len(whole := self._chunk[self._used : self._used + size]) == size:  # nearly always
            self._advance(size)
            return whole
        return b"".join(self.part(size))

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError("a header points backwards")
        self._advance(min(position - self._position, len(self._chunk) - self._used))
        for _ in self.part(position - self._position):
            pass

    def _advance(self, size: int) -> None:
        self._used += size
        self._position += size


class _StrictHeader(tarfile.TarInfo):
    """Reports a missing or broken header, which tarfile would take for the archive's end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except (tarfile.HeaderError, IndexError) as error:
            if type(error).__name__ == "EOFHeaderError":  # the true end; its class is not public
                raise
            raise tarfile.ReadError(str(error)) from error
