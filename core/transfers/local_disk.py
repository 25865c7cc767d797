"""This computer's end of a transfer."""

import os
import shutil
import stat
from collections.abc import Generator, Iterable
from contextlib import suppress
from pathlib import Path

from bootmedic.core.ssh.sftp_reader import BLOCK, FileInfo
from bootmedic.core.storage.renaming import move
from bootmedic.core.transfers.names import Naming

_JUNCTION = 0xA0000003  # Windows' other kind of link, which passes for a folder


class LocalDisk:
    """A Disk on this computer."""

    naming = Naming.here()

    def absolute(self, path: str) -> str:
        # Path's own raise for an unknown ~user, and either keep ".." or resolve links.
        return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111

    def join(self, folder: str, *names: str) -> str:
        return str(Path(folder, *names))

    def parent(self, path: str) -> str:
        return str(Path(path).parent)

    def look(self, path: str, *, follow: bool) -> FileInfo:
        info = Path(path).stat(follow_symlinks=follow)
        mode = stat.S_IFLNK if getattr(info, "st_reparse_tag", 0) == _JUNCTION else info.st_mode
        return FileInfo(Path(path).name, mode, info.st_size, int(info.st_mtime))

    def entries(self, folder: str) -> list[FileInfo]:
        return [self.look(str(path), follow=False) for path in Path(folder).iterdir()]

    def read(self, path: str, size: int) -> Generator[bytes, None, None]:
        with Path(path).open("rb") as file:
            while block := file.read(BLOCK):
                yield block

    def create(self, path: str, like: FileInfo, blocks: Iterable[bytes]) -> None:
        with open(path, "xb", opener=lambda p, flags: os.open(p, flags, like.permissions)) as file:
            for block in blocks:
                file.write(block)
            file.flush()
            os.fsync(file.fileno())
        if like.modified is not None:
            with suppress(OSError):
                os.utime(path, (like.modified, like.modified))

    def make_folder(self, path: str, like: FileInfo) -> None:
        Path(path).mkdir(like.permissions)

    def move(self, path: str, to: str, *, replace: bool) -> None:
        move(Path(path), Path(to), replace=replace)

    def remove_tree(self, path: str) -> None:
        if Path(path).is_dir():
            shutil.rmtree(path)
        elif os.path.lexists(path):
            Path(path).unlink()
