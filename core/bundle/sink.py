"""Defines where the files that are fetched for a bundle go."""

from collections.abc import Iterable
from typing import Protocol

from bootmedic.core.model.bundle import HostStage, Missing


class CutShort(Exception):
    """A stream of chunks ended early. What came before is kept, and the reason is listed."""


class Sink(Protocol):
    """Takes a bundle's files. Every method may be called from several threads at once."""

    def add(self, path: str, chunks: Iterable[bytes], host: str | None = None) -> bool:
        """Redact and store plain text, and return whether it arrived whole.

        A .gz path is compressed again. Raises Cancelled, or BootmedicError when the disk is full.
        """

    def lack(self, missing: Missing) -> None: ...

    def report(self, host: str, stage: HostStage, detail: str = "") -> None: ...
