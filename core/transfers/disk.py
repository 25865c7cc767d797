"""What a transfer needs of either end."""

import stat
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Protocol

from bootmedic.core.transfers.names import Naming

BLOCK = 32 << 10  # the most that every SFTP server must accept
MOST_ENTRIES = 200_000


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    mode: int
    size: int = 0
    modified: int | None = None

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def permissions(self) -> int:
        """For a copy: never set-uid, and always its owner's to change or remove."""
        return self.mode & 0o777 | (0o700 if self.is_folder else 0o600)


class Disk(Protocol):
    """Failures are OSErrors."""

    naming: Naming

    def absolute(self, path: str) -> str: ...
    def join(self, folder: str, *names: str) -> str: ...
    def parent(self, path: str) -> str: ...
    def look(self, path: str, *, follow: bool) -> Entry: ...
    def entries(self, folder: str) -> list[Entry]: ...
    def read(self, path: str, size: int) -> Generator[bytes, None, None]: ...
    def create(self, path: str, like: Entry, blocks: Iterable[bytes]) -> None: ...
    def make_folder(self, path: str, like: Entry) -> None: ...
    def move(self, path: str, to: str, *, replace: bool) -> None: ...
    def remove_tree(self, path: str) -> None: ...


def find(disk: Disk, path: str, *, follow: bool = False) -> Entry | None:
    try:
        return disk.look(path, follow=follow)
    except OSError:  # whatever is wrong there, writing will say it more exactly
        return None
