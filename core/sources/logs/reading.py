"""Reads the logs of one file or folder, in one pass."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.logs import LogFile, LogKind
from bootmedic.core.sources import names
from bootmedic.core.sources.logs import age, layout, naming, notes, streams
from bootmedic.core.sources.logs.cache import CachedLogs
from bootmedic.core.sources.logs.layout import Place
from bootmedic.core.sources.logs.location import Form, LogLocation, file_in, files_under
from bootmedic.core.sources.logs.members import (
    Member,
    PastLimit,
    UnpackLimits,
    all_members,
    describe_damage,
)
from bootmedic.core.sources.logs.omissions import Reason, shown
from bootmedic.core.sources.logs.opening import OpenLog, open_log, place_of, unpacked
from bootmedic.core.sources.logs.source import Warn
from bootmedic.core.sources.tree import Entry, absent, listing

WHOLE_FOLDER = Entry("", is_folder=True)
_KNOWN_TIMES = (946_684_800, 32_503_680_000)  # the years 2000 to 3000


@dataclass(frozen=True)
class StoredLogs:
    """A LogSource over one entry at the top of a LogLocation's tree."""

    where: LogLocation
    entry: Entry
    stamp: object = None
    since: datetime | None = None  # when the latest attempt began
    without: Collection[str] = ()  # the paths of files that the caller already has

    @property
    def id(self) -> str:
        name = self.entry.name
        return names.LOG if name == self.where.installers_log else shown(name) or "."

    def logs(self, warn: Warn, cancel: CancelToken) -> Iterator[tuple[LogFile, IO[bytes]]]:
        def warn_of_own(warning: FileWarning) -> None:
            if self.where.scope.holds(warning.file.rstrip("/")):  # never name another's files
                warn(warning)

        reading = _Reading(self, warn_of_own, cancel, self.earlier_bundles(cancel))
        for file in self.files(warn_of_own, cancel):
            for _, log, stream in reading.logs(file):
                yield log, stream

    def earlier_bundles(self, cancel: CancelToken) -> set[str]:
        """Return the bundles whose name leaves their age in doubt, and whose logs end too early."""
        if (since := self.since) is None:
            return set()
        doubted = {path for path in self._bundles(cancel) if age.may_be_older(path, since)}
        reading = _Reading(replace(self, without=()), lambda _: None, cancel)
        for file in self.files(lambda _: None, cancel) if doubted else ():
            for path, _, stream in reading.logs(file):
                if (bundle := age.stamped_part(path)) in doubted and age.ends_after(stream, since):
                    doubted.remove(bundle)
                if not doubted:
                    return doubted
        return doubted

    def _bundles(self, cancel: CancelToken) -> set[str]:
        where = self.where
        if isinstance(where.tree, CachedLogs):
            return set() if where.install is None else where.tree.bundles
        if where.form is not Form.INSTALL or naming.is_bundle(self.entry.name):
            return {self.entry.name} if where.form is Form.INSTALL else set()
        return {age.stamped_part(file.path) for file in self.files(lambda _: None, cancel)}

    def local_path(self, log_id: str) -> Path | None:
        if self.where.folder is None or self.where.form is Form.ARCHIVE:
            return None
        cancel = CancelToken()
        for file in self.files(lambda _: None, cancel):
            place = place_of(file, self.where.form)
            if place and self.id_of(file, place) == log_id and not naming.is_archive(file.path):
                limits = UnpackLimits(file.path, file.size, cancel)
                log = open_log(file, place, self.where.form, limits, lambda *_: None)
                if isinstance(log, OpenLog):
                    return self.where.folder / file.path if log.as_stored else None
        return None

    def files(self, warn: Warn, cancel: CancelToken) -> Iterator[Member]:
        if self.entry.is_folder:
            yield from files_under(self.where.tree, self.entry.name, warn, cancel)
        else:
            yield file_in(self.where.tree, "", self.entry)

    def id_of(self, file: Member, place: Place) -> str:
        if file.path == self.where.installers_log:
            return names.LOG
        top, folders = self.where.top, place.folders
        below = folders[len(top) :] if folders[: len(top)] == top else folders
        return shown(posixpath.join(*below, place.name))


class _Reading:
    def __init__(
        self, source: StoredLogs, warn: Warn, cancel: CancelToken, earlier: Collection[str] = ()
    ) -> None:
        self._source = source
        self._where = source.where
        self._warn = warn
        self._cancel = cancel
        self._earlier = earlier
        self._warned: set[str] = set()
        self._ids: Counter[str] = Counter()

    def logs(self, file: Member) -> Iterator[tuple[str, LogFile, IO[bytes]]]:
        """Yield each log in a file with its path, in which an archive counts as a folder."""
        limits = UnpackLimits(file.path, file.size, self._cancel)
        try:
            for member in self._members(file, limits):
                if member.path in self._source.without:
                    continue
                if isinstance(log := self._opened(member, limits), Reason):
                    self._omit(log, member.path)
                    continue
                chunks = self._within_limits(log.chunks, file)
                if log.may_hold_prose:
                    chunks = notes.log_lines(chunks, partial(self._omit, Reason.PROSE, member.path))
                with streams.stream_of(chunks) as stream:
                    yield member.path, self._described(member, log), stream
        except PastLimit as limit:
            self._report(file.path, limit)

    def _opened(self, member: Member, limits: UnpackLimits) -> OpenLog | Reason:
        if place := place_of(member, self._where.form):
            return open_log(member, place, self._form_at(member), limits, self._report)
        return Reason.NO_LOG

    def _members(self, file: Member, limits: UnpackLimits) -> Iterator[Member]:
        if self._where.form is Form.ONE_LOG:
            yield file
        elif self._where.form is not Form.ARCHIVE:
            if self._is_wanted(file):
                yield from self._unpacked(file, limits, 0)
        else:
            tree = self._where.tree
            walk = tree.members if isinstance(tree, CachedLogs) else all_members
            for member in walk(file, limits, partial(self._report, file.path)):
                if not member.is_folder and self._is_wanted(member):
                    yield from self._unpacked(member, limits, 1)

    def _unpacked(self, file: Member, limits: UnpackLimits, depth: int) -> Iterator[Member]:
        """Yield the case's own files within a file. One that is all another's is not opened."""
        scope = self._where.scope
        if scope.holds(file.path):
            contents = unpacked(file, limits, depth, self._report)
            yield from (member for member in contents if scope.holds(member.path))

    def _is_wanted(self, member: Member) -> bool:
        """Return False, with a warning, for a file of another install or an earlier attempt."""
        where, path = self._where, member.path
        if where.install is None and where.form is not Form.INSTALL:
            return True
        if f"{where.installers_log}/".startswith(f"{path}/"):
            return True
        if not where.belongs(path):
            self._omit(Reason.OTHER_INSTALL, path)
            return False
        if not (naming.is_archive(path) or layout.place(path)):
            return True  # however old, it is only no log
        bundle = age.stamped_part(path)
        below = replace(member, path=path.removeprefix(f"{where.install}/"))
        if bundle in self._earlier or age.is_older(below, self._source.since):
            self._omit(Reason.EARLIER, bundle or path, is_folder=bundle not in ("", path))
            self._warned.add(bundle or path)
            return False
        return True

    def _form_at(self, member: Member) -> Form:
        at_install = posixpath.dirname(member.path) == self._where.install
        return Form.INSTALL if at_install else self._where.form

    def _described(self, member: Member, log: OpenLog) -> LogFile:
        place, log_id = log.place, self._source.id_of(member, log.place)
        self._ids[log_id] += 1
        if self._ids[log_id] > 1:
            log_id += f" ({self._ids[log_id]})"
        if log_id == names.LOG:
            place = replace(place, title=names.LOG, kind=LogKind.INSTALLER)
        known = _KNOWN_TIMES[0] < member.modified < _KNOWN_TIMES[1]
        return LogFile(
            log_id,
            shown(place.title),
            place.kind,
            place.host and shown(place.host),
            place.role,
            member.size if log.as_stored else None,
            datetime.fromtimestamp(member.modified, UTC) if known else None,
        )

    def _within_limits(self, chunks: streams.Chunks, file: Member) -> streams.Chunks:
        try:
            for chunk in chunks:
                self._cancel.check()
                yield chunk
        except PastLimit as limit:
            self._report(file.path, limit)

    def _is_named(self, path: str) -> bool:
        """Return whether a warning was given for the path, or an archive or folder above it."""
        while path and self._warned and path not in self._warned:
            path = path.rpartition("/")[0]
        return path in self._warned

    def _omit(self, why: Reason, path: str, *, is_folder: bool = False) -> None:
        if path not in self._warned:
            self._warn(why.of(path, is_folder=is_folder))

    def _report(self, path: str, error: Exception) -> None:
        """Warn of damage once for each file, and not within an archive known to be damaged."""
        if not self._is_named(path):
            self._warned.add(path)
            detail = (
                f"{error.excess}; the rest was not read"
                if isinstance(error, PastLimit)
                else describe_damage(error)
            )
            self._warn(FileWarning(shown(path), detail))


def open_installers_log(where: LogLocation) -> IO[bytes]:
    """Open the installer's log as plain text, however deeply it is packed."""
    if where.form in (Form.ARCHIVE, Form.ONE_LOG):
        files = (file_in(where.tree, "", entry) for entry in listing(where.tree))
    else:
        files = (file for file in _along(where) if not file.is_folder)

    def chunks() -> streams.Chunks:
        reading = _Reading(StoredLogs(where, WHOLE_FOLDER), lambda _: None, CancelToken())
        for file in files:
            for _, log, stream in reading.logs(file):
                if log.id == names.LOG:
                    yield from streams.chunks_of(stream)
                    return
        raise absent()

    return streams.stream_of(chunks())


def _along(where: LogLocation) -> Iterator[Member]:
    """Yield the folders that lead to the installer's log, and the file that is or holds it."""
    folder = ""
    for name in where.installers_log.split("/"):
        entries = listing(where.tree, folder)
        yield from (file_in(where.tree, folder, entry) for entry in entries if entry.name == name)
        folder = posixpath.join(folder, name)
