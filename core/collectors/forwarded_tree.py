"""Lets a worker process read a tree whose connection stays in this process."""

from typing import IO

from bootmedic.core.concurrency.workers import Callback
from bootmedic.core.sources.logs.streams import chunks_of, stream_of
from bootmedic.core.sources.tree import Entry, FileTree


class ForwardedTree:
    """A file tree that can be pickled into a job, and passes each request back."""

    def __init__(self, tree: FileTree) -> None:
        self._entries = Callback(tree.entries)
        self._open = Callback(_reader_of, tree)

    def entries(self, folder: str = "") -> list[Entry]:
        return self._entries(folder)

    def open(self, path: str) -> IO[bytes]:
        return stream_of(iter(self._open(path), b""))


def _reader_of(tree: FileTree, path: str) -> Callback[bytes]:
    return Callback(next, chunks_of(tree.open(path)), b"")
