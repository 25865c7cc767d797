"""The reasons for which a sound file is not read, and a short list of many such files."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import Enum

from bootmedic.core.model.file_warning import FileWarning, Omission
from bootmedic.core.text import printable

_MOST_WITHHELD = 5  # like files that are named one by one
_MOST_OTHERS = 20


class Reason(Enum):
    """Why a file is not read, with the wording of its warning."""

    NO_LOG = Omission.WITHHELD, "is not a log, and may hold secrets"
    EMPTY = Omission.WITHHELD, "is empty, or holds no log entries"
    COPY = Omission.WITHHELD, "is the unpacked copy of the archive beside it"
    OTHER_INSTALL = Omission.WITHHELD, "belongs to another install"
    EARLIER = Omission.PASSED_OVER, "is older than this install attempt"
    NOTE = Omission.PASSED_OVER, "does not look like a log, and may be a private note"
    PROSE = (
        Omission.PASSED_OVER,
        "may be a private note, so only its log lines were taken: if it is a log, name it .log",
    )
    UNRELATED = Omission.PASSED_OVER, "was not searched, since its name does not suggest logs"
    BINARY = Omission.UNSUPPORTED, "holds binary data, not text"
    BINARY_JOURNAL = (
        Omission.UNSUPPORTED,
        "is a binary journal: save it as text with journalctl --file",
    )
    OTHER_ARCHIVE = Omission.UNSUPPORTED, "is a 7z, RAR or LZ4 archive: unpack it first"
    MISNAMED_ARCHIVE = Omission.UNSUPPORTED, "is an archive: give it the ending .zip or .tar"
    LINK = Omission.UNSUPPORTED, "is a link, which was not followed: copy what it leads to"
    SPARSE = Omission.UNSUPPORTED, "is stored as a sparse file: unpack the archive first"
    TOO_DEEP = Omission.UNSUPPORTED, "lies too many folders down: open its own folder"
    TOO_MANY = Omission.UNSUPPORTED, "was not searched, as there are too many folders: open it"

    def __init__(self, kind: Omission, detail: str) -> None:
        self.kind, self.detail = kind, detail

    def of(self, path: str, *, is_folder: bool = False) -> FileWarning:
        """Build the warning for a path. A folder gets a closing slash, and covers its contents."""
        return FileWarning(shown(f"{path}/" if is_folder else path), self.detail, self.kind)


def shown(name: str) -> str:
    """Make a file's name printable on one line."""
    return printable(name).replace("\n", "\ufffd")


def grouped(warnings: Iterable[FileWarning]) -> Iterator[FileWarning]:
    """Fold many files of one ending and reason into one line: `namespaces/**/*.yaml (812)`."""
    alike: defaultdict[tuple[Omission, str, str], list[FileWarning]] = defaultdict(list)
    for warning in dict.fromkeys(warnings):
        alike[warning.kind, warning.detail, _ending(warning.file)].append(warning)
    for (kind, _, ending), group in alike.items():
        if len(group) <= (_MOST_WITHHELD if kind is Omission.WITHHELD else _MOST_OTHERS):
            yield from group
            continue
        folders = {each.file.rstrip("/").rpartition("/")[0].lstrip("/") for each in group}
        pattern = posixpath.join(posixpath.commonpath(list(folders)), "**", f"*{ending}")
        yield replace(group[0], file=f"{pattern} ({len(group):,})")


def _ending(path: str) -> str:
    if path.endswith("/"):
        return "/"
    ending = posixpath.splitext(path)[1]
    return ending if ending[1:].isalpha() else ""
