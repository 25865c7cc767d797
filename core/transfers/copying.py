"""Copies a file or a folder from one disk to another, under a hidden name until it is whole."""

import errno
import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError, UnusableInput, reason
from bootmedic.core.ssh.sftp_reader import MOST_ENTRIES, FileInfo
from bootmedic.core.transfers.disk import Disk, find
from bootmedic.core.transfers.names import alternatives, shown
from bootmedic.core.transfers.progress import Progress
from bootmedic.core.wording import count, size_label

_DEEPEST = 100
_PACK_IT = "Pack it with `tar` first, or choose a folder further down."


class IfExists(Enum):
    """What to do when the copy's name is taken."""

    REFUSE = auto()
    REPLACE = auto()  # a folder is merged into, so nothing else in it is lost
    KEEP_BOTH = auto()


class AlreadyExists(BootmedicError):
    """The copy's name is taken."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{shown(path)} already exists.", "Choose another name, or replace it.")
        self.path = path


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that was not copied, and why."""

    path: str
    why: str
    unreadable: bool = False  # as opposed to being no file at all


@dataclass(frozen=True, slots=True)
class Copied:
    """The result of a finished copy."""

    path: str
    files: int
    size: int
    skipped: tuple[Skipped, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()
    advice: str = ""

    @property
    def whole(self) -> bool:
        return not any(skipped.unreadable for skipped in self.skipped)

    @property
    def summary(self) -> str:
        others = {"left out": self.skipped, "renamed": self.renamed}
        counts = "".join(f", {len(them)} {what}" for what, them in others.items() if them)
        return f"{count(self.files, 'file')}, {size_label(self.size)}{counts}"

    @property
    def remarks(self) -> list[str]:
        left_out = (f"Left out {skipped.path}: {skipped.why}" for skipped in self.skipped)
        renamed = (f"Renamed {path} to {name}" for path, name in self.renamed)
        return [shown(line) for line in (*left_out, *renamed)]


@dataclass(frozen=True, slots=True)
class _Item:
    source: str
    names: tuple[str, ...]  # below the top of the copy, and safe there
    entry: FileInfo


class Copy:
    """One copy from a disk to another."""

    def __init__(self, source: Disk, target: Disk, progress: Progress, cancel: CancelToken) -> None:
        self.destination = ""
        self.leftover: str | None = None  # the caller removes it, whatever happened
        self._source = source
        self._target = target
        self._progress = progress
        self._cancel = cancel
        self._skipped: list[Skipped] = []
        self._renamed: list[tuple[str, str]] = []

    def run(self, path: str, to: str, if_exists: IfExists) -> Copied:
        """Copy `path`. As with cp, `to` is a folder to copy into, or else the copy's name."""
        target, path = self._target, self._source.absolute(path)
        top = _Item(path, (), self._source.look(path, follow=True))
        if not (top.entry.is_file or top.entry.is_folder):
            raise UnusableInput(f"{path} is not a file or a folder.", "It cannot be copied.")
        self.destination = self._destination(top, to, if_exists)
        items = list(self._walk(top))
        taken = self._taken(items) if if_exists is IfExists.REPLACE else set()
        merging = bool(taken) and top.entry.is_folder
        folder = self.destination if merging else target.parent(self.destination)
        stage = self.leftover = target.join(folder, f".bootmedic-{secrets.token_hex(4)}.part")
        self._progress.total = sum(item.entry.size for item in items if item.entry.is_file)
        items = [item for item in items if self._write(item, target.join(stage, *item.names))]
        self._cancel.check()
        self._publish(stage, items, taken)
        if not merging:
            self.leftover = None
        files = sum(item.entry.is_file for item in items)
        skipped, renamed = tuple(self._skipped), tuple(self._renamed)
        return Copied(self.destination, files, self._progress.done, skipped, renamed)

    def _destination(self, top: _Item, to: str, if_exists: IfExists) -> str:
        target = self._target
        path = target.absolute(to)
        there = find(target, path, follow=True)
        if there and there.is_folder:
            folder, name = path, self._name(top.source, top.entry.name or "root", set())
        elif to.endswith(("/", "\\")):
            raise UnusableInput(f"There is no folder {path}.", "Check the path.")
        else:
            folder = target.parent(path)
            name = path.removeprefix(folder).lstrip("/\\")
        path = target.join(folder, name)
        if if_exists is IfExists.KEEP_BOTH:
            paths = (target.join(folder, other) for other in alternatives(name))
            return next(path for path in paths if not find(target, path))
        if if_exists is IfExists.REFUSE and find(target, path):
            raise AlreadyExists(path)
        return path

    def _name(self, source: str, name: str, taken: set[str]) -> str:
        if (safe := self._target.naming.claim(name, taken)) != name:
            self._renamed.append((source, safe))
        return safe

    def _walk(self, top: _Item) -> Iterator[_Item]:
        """Yield everything to copy, each folder before what it holds."""
        pending, seen = [top], 0
        while pending:
            self._cancel.check()
            item = pending.pop()
            try:
                entries = self._source.entries(item.source) if item.entry.is_folder else []
            except OSError as error:
                self._leave_out(item, error)
                continue
            seen += len(entries)
            if seen > MOST_ENTRIES or len(item.names) > _DEEPEST:
                raise BootmedicError(f"{top.source} holds too many files or levels.", _PACK_IT)
            self._progress.found += item.entry.is_file
            yield item
            pending += self._inside(item, entries)

    def _inside(self, folder: _Item, entries: list[FileInfo]) -> Iterator[_Item]:
        taken: set[str] = set()
        safe = self._target.naming.safe
        for entry in sorted(entries, key=lambda e: (safe(e.name) != e.name, e.name)):
            if "/" in entry.name or entry.name in ("", ".", ".."):
                self._skipped.append(Skipped(entry.name, "no file can have that name"))
                continue
            source = self._source.join(folder.source, entry.name)
            if entry.is_file or entry.is_folder:
                yield _Item(source, (*folder.names, self._name(source, entry.name, taken)), entry)
            else:
                why = "a link" if entry.is_link else "a device, pipe or socket"
                self._skipped.append(Skipped(source, why))

    def _leave_out(self, item: _Item, error: OSError) -> None:
        if not item.names:
            raise error
        gone = error.errno == errno.ENOENT  # logs rotate
        self._skipped.append(Skipped(item.source, reason(error).lower(), unreadable=not gone))

    def _taken(self, items: list[_Item]) -> set[tuple[str, ...]]:
        """Return the items that exist at the destination. Nothing is written through a link."""
        taken: set[tuple[str, ...]] = set()
        for item in items:
            path = self._target.join(self.destination, *item.names)
            if (item.names and item.names[:-1] not in taken) or not (
                there := find(self._target, path)
            ):
                continue
            if not (there.is_folder if item.entry.is_folder else there.is_file):
                kind = "folder" if item.entry.is_folder else "plain file"
                raise BootmedicError(
                    f"{shown(path)} is in the way, and is not a {kind}.",
                    "Move it, or copy elsewhere.",
                )
            taken.add(item.names)
        return taken

    def _write(self, item: _Item, path: str) -> bool:
        self._cancel.check()
        if item.entry.is_folder:
            self._target.make_folder(path, item.entry)
            return True
        with closing(self._source.read(item.source, item.entry.size)) as blocks:
            try:
                first = next(blocks, b"")
            except OSError as error:
                self._leave_out(item, error)
                self._progress.total = (self._progress.total or 0) - item.entry.size
                return False
            self._target.create(path, item.entry, self._counted(chain([first], blocks)))
        return True

    def _counted(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in filter(None, blocks):
            self._cancel.check()
            yield block
            self._progress.done += len(block)

    def _publish(self, stage: str, items: list[_Item], taken: set[tuple[str, ...]]) -> None:
        """Move the copy into place: with one rename, or one for each item when merging."""
        target = self._target
        for item in items:
            exists = item.names in taken
            if (item.names and item.names[:-1] not in taken) or (exists and item.entry.is_folder):
                continue
            final = target.join(self.destination, *item.names)
            try:
                target.move(target.join(stage, *item.names), final, replace=exists)
            except FileExistsError:
                raise AlreadyExists(final) from None
