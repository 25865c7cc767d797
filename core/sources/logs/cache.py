"""Caches the logs of a tar while it is opened, so that reading them takes no second pass."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO

from bootmedic.core.sources.logs import age, layout, naming
from bootmedic.core.sources.logs.members import Member, UnpackLimits, all_members
from bootmedic.core.sources.logs.omissions import Reason
from bootmedic.core.sources.logs.streams import Damaged, stream_of
from bootmedic.core.sources.tree import Entry, FileTree

MOST_CACHED = 48 << 20
_OVERHEAD = 1 << 10  # of one member, so that many empty ones are bounded too


@dataclass(eq=False)
class CachedLogs:
    """A tree whose only file is an archive. It caches all of the archive's logs, or none."""

    parent: FileTree
    archive: Member
    bundles: set[str] = field(default_factory=set)  # the paths of those with a stamp in their name
    _kept: list[Member] | None = field(default_factory=list, repr=False)
    _others: list[str] = field(default_factory=list, repr=False)  # the paths of what is no log
    _size: int = 0

    def entries(self, folder: str = "") -> list[Entry]:
        return self.parent.entries(folder)

    def open(self, path: str) -> IO[bytes]:
        return self.parent.open(path)

    def keep(self, member: Member) -> Member:
        """Cache the member if it may be a log, and return it still readable."""
        if "log-bundle-" in member.path:
            self.bundles.add(age.stamped_part(member.path))
        if self._kept is None:
            return member
        if not (naming.is_archive(member.path) or layout.place(member.path) or member.unread):
            self._others.append(member.path)
            return member
        self._size += member.size + _OVERHEAD
        if member.zipped or self._size > MOST_CACHED:  # a zip needs no pass
            self.forget()
            return member
        chunks = () if member.unread else tuple(member.chunks())
        kept = replace(member, open=partial(stream_of, chunks))
        self._kept.append(kept)
        return kept

    def forget(self) -> None:
        self._kept, self._others = None, []

    def members(self, archive: Member, limits: UnpackLimits, damaged: Damaged) -> Iterator[Member]:
        """Yield the archive's members; only possible logs can be opened. Raises PastLimit."""
        same = (archive.size, archive.modified) == (self.archive.size, self.archive.modified)
        if (kept := self._kept) is None or not same:
            yield from all_members(archive, limits, damaged)
            return
        for member in kept:
            limits.spend(member.size, members=1)
            yield member
        for path in self._others:
            yield Member(path, 0, 0, io.BytesIO, unread=Reason.NO_LOG)
