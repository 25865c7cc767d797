"""Presents zip and tar archives as file trees. Nothing is ever unpacked to disk."""

import errno
import io
import posixpath
import re
import tarfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput, reason
from bootmedic.core.sources import names
from bootmedic.core.sources.logs import streams
from bootmedic.core.sources.logs.members import (
    UNPACK_IT,
    ZIP_MAGIC,
    Member,
    Opener,
    PasswordProtected,
    UnpackLimits,
    all_members,
    describe_damage,
    is_tar,
)
from bootmedic.core.sources.tree import Entry, absent

_CACHED_MEMBER = 4 << 20
_CACHED_TOTAL = 48 << 20
_NEVER_INSTALL_FILES = re.compile("/(?:namespaces|rendered-assets|cluster-scoped-resources)/")
_AGAIN = "Ask for it to be sent again."


class ArchiveTree:
    def __init__(self) -> None:
        self.damage: str | None = None
        self._folders: dict[str, dict[str, Entry]] = {"": {}}
        self._openers: dict[str, Opener] = {}

    def entries(self, folder: str = "") -> list[Entry]:
        return sorted(self._folders.get(folder, {}).values(), key=lambda entry: entry.name)

    def open(self, path: str) -> IO[bytes]:
        if path not in self._openers:
            raise absent()
        return self._openers[path]()

    def add(self, member: Member, opener: Opener) -> None:
        parts, folder = member.path.split("/"), ""
        for part in parts if member.is_folder else parts[:-1]:
            self._folders[folder][part] = Entry(part, True)
            folder = posixpath.join(folder, part)
            self._folders.setdefault(folder, {})
        if not member.is_folder:
            self._folders[folder][parts[-1]] = Entry(parts[-1], False, member.size, member.modified)
            self._openers[member.path] = opener


def is_archive(file: Member) -> bool:
    """Return whether the content is a zip or a tar, whatever the name. Raises OSError."""
    magic, chunks = streams.peeked(file.chunks(), streams.MAGIC)
    plain = streams.until_damage(streams.decompressed(chunks), lambda _: None)
    return magic.startswith(ZIP_MAGIC) or is_tar(streams.peeked(plain, tarfile.BLOCKSIZE)[0])


def read_archive(
    file: Member, limits: UnpackLimits, inspect: Callable[[Member], object]
) -> ArchiveTree:
    """Index an archive in one pass, in which `inspect` may read each file."""
    tree, cached, member = ArchiveTree(), 0, None
    errors: list[Exception] = []
    for number, member in enumerate(all_members(file, limits, errors.append)):
        readable = member
        if not (member.unread or _NEVER_INSTALL_FILES.search(f"/{member.path}")):
            opener: Opener = partial(_open_again, file, number)
            # Going back in a compressed stream means starting over, so small files are kept.
            if _worth_keeping(member) and cached < _CACHED_TOTAL:
                opener = partial(io.BytesIO, b"".join(member.chunks()))
                readable = replace(member, open=opener)
                cached += member.size
            tree.add(member, opener)
        if not member.is_folder:
            inspect(readable)
    if errors and isinstance(errors[0], PasswordProtected):
        raise UnusableInput("The zip file is protected by a password.", UNPACK_IT)
    if errors and member is None:
        kind = "tar" if isinstance(errors[-1], tarfile.TarError) else "zip"
        raise UnusableInput(f"{file.path} is a damaged or incomplete {kind} file.", _AGAIN)
    tree.damage = describe_damage(errors[0]) if errors else None
    return tree


def _worth_keeping(member: Member) -> bool:
    is_log = member.path.endswith((".log", ".gz")) and not member.path.endswith(names.LOG)
    return member.size <= _CACHED_MEMBER and not (member.zipped or is_log)


def _open_again(file: Member, number: int) -> IO[bytes]:
    def fail(error: Exception) -> None:
        raise OSError(errno.EIO, f"the archive is damaged here: {reason(error)}") from error

    def chunks() -> streams.Chunks:
        found = all_members(file, UnpackLimits(file.path, file.size, CancelToken()), lambda _: None)
        for member in islice(found, number, number + 1):
            yield from streams.until_damage(member.chunks(), fail)

    return streams.stream_of(chunks())
