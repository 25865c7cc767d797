"""Stores one host's files, and distrusts the names and sizes that the host gives."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from bootmedic.core.bundle.sink import CutShort, Sink
from bootmedic.core.bundle.staging import in_lines
from bootmedic.core.model.bundle import HostStage, Missing
from bootmedic.core.model.host import Host, Role

JOURNAL = "journals/journal.log.gz"
MARKERS = "rendered-assets/openshift/"
LARGEST_FILE = 1 << 30
LARGEST_HOST = 4 << 30

_LONGEST_WORDS = 500
_NAME = r"[\w@.-]{1,200}"
_KNOWN = re.compile(
    rf"failed-units\.txt|(unit-status|journals|services|network|system|rpm-ostree)/{_NAME}"
    rf"|(containers|containers/bootstrap-control-plane|pods)/{_NAME}\.(log|inspect|txt)"
    rf"|{MARKERS}{_NAME}\.done",
    re.ASCII,
)
_AT_THE_TOP = ("failed-units.txt", "unit-status/", MARKERS)  # of the bootstrap host's files
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def safe_name(name: str) -> str:
    """Return a name as one part of a path that every system can unpack."""
    name = re.sub(r"[^\w@.-]|\.$", "_", name[:200], flags=re.ASCII)
    return f"_{name}" if not name or _WINDOWS_DEVICE.fullmatch(name) else name


class HostFolder:
    """One host's part of a bundle, with limits on what it takes."""

    def __init__(self, host: Host, sink: Sink, redact: Callable[[str], str]) -> None:
        self.host = host
        self.whole: set[str] = set()  # the names of the files that arrived whole
        self._sink = sink
        self._redact = redact
        self._taken: set[str] = set()
        self._room = LARGEST_HOST
        self._trouble = ""

    @property
    def full(self) -> bool:
        return self._room <= 0

    def has(self, name: str) -> bool:
        return self._path(name).lower() in self._taken

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        """Store a file under its path as gather.sh gives it, if that path is allowed."""
        if not _KNOWN.fullmatch(name) or any(safe_name(part) != part for part in name.split("/")):
            self.lack(f"a file called {name!a}", "no file of a bundle may have that name")
        elif self.has(name):
            self.lack(f"a second {self._path(name)}", "the host sent that name twice")
        elif self.store(self._path(name), () if name.startswith(MARKERS) else chunks):
            self.whole.add(name)

    def store(self, path: str, chunks: Iterable[bytes]) -> bool:
        """Store a file, and return whether it is whole. One that fails at once is only listed."""
        self._sink.report(self.host.name, HostStage.COLLECTING, self._redact(path))
        # A line that is cut off may end in half a secret, which the redactor would not find.
        lines = self._bounded(in_lines(chunks))
        try:
            first = next(lines, b"")
        except CutShort as cut:
            self.lack(path, str(cut))
            return False
        self._taken.add(path.lower())
        if not (whole := self._sink.add(path, chain([first], lines), self.host.name)):
            self._trouble = self._trouble or self._redact(f"{path} is incomplete")
        return whole

    def lack(self, what: str, why: str, *, by_choice: bool = False) -> None:
        what, why = (self._redact(words)[:_LONGEST_WORDS] for words in (what, why))
        self._sink.lack(Missing(what, why, self.host.name, by_choice))
        if not by_choice:
            self._trouble = self._trouble or why

    def doing(self, what: str) -> None:
        self._sink.report(self.host.name, HostStage.COLLECTING, what)

    def finish(self) -> None:
        stage = HostStage.PARTIAL if self._trouble else HostStage.WHOLE
        self._sink.report(self.host.name, stage if self._taken else HostStage.FAILED, self._trouble)

    def _path(self, name: str) -> str:
        if self.host.role is Role.BOOTSTRAP and self.host.name == Role.BOOTSTRAP:
            return name if name.startswith(_AT_THE_TOP) else f"bootstrap/{name}"
        parent = {Role.MASTER: "control-plane", Role.WORKER: "workers"}.get(self.host.role, "hosts")
        return f"{parent}/{safe_name(self.host.name)}/{name}"

    def _bounded(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        size = 0
        try:
            for chunk in chunks:
                size += len(chunk)
                self._room -= len(chunk)
                if size > LARGEST_FILE:
                    raise CutShort(f"it is larger than {LARGEST_FILE >> 20} MB")
                if self.full:
                    raise CutShort(f"the host has sent {LARGEST_HOST >> 20} MB")
                yield chunk
        except CutShort as cut:
            why = self._redact(str(cut))
            self._trouble = self._trouble or why
            raise CutShort(why) from None
