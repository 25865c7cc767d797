"""Presents staged files as the folder that their bundle would unpack to."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import IO

from bootmedic.core.bundle.staging import Staged
from bootmedic.core.sources.archives import ArchiveTree
from bootmedic.core.sources.logs.members import Member
from bootmedic.core.sources.logs.streams import stream_of
from bootmedic.core.sources.tree import FileTree


def staged_tree(top: str, files: Iterable[Staged], time: datetime) -> FileTree:
    tree = ArchiveTree()
    for staged in files:
        path, opener = f"{top}/{staged.member.path}", partial(_open, staged)
        tree.add(Member(path, staged.member.size, int(time.timestamp()), opener), opener)
    return tree


def _open(staged: Staged) -> IO[bytes]:
    return stream_of(staged.content())
