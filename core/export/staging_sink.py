"""Passes fetched files to the staging area, and counts them for the progress display."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from bootmedic.core.bundle.staging import Staging
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.bundle import HostProgress, HostStage, Missing


@dataclass(frozen=True)
class StagingSink:
    """The `Sink` of a draft."""

    staging: Staging
    cancel: CancelToken
    progress: dict[str, HostProgress] = field(default_factory=dict)
    row: str | None = None  # counts what belongs to no host

    def of(self, row: str) -> "StagingSink":
        return replace(self, row=row)

    def add(self, path: str, chunks: Iterable[bytes], host: str | None = None) -> bool:
        return self.staging.add(path, self._counted(chunks, host or self.row), self.cancel, host)

    def lack(self, missing: Missing) -> None:
        self.staging.lack(missing)

    def report(self, host: str, stage: HostStage, detail: str = "") -> None:
        self.progress[host] = replace(
            self.progress.get(host, HostProgress()), stage=stage, detail=detail
        )

    def _counted(self, chunks: Iterable[bytes], row: str | None) -> Iterator[bytes]:
        for chunk in chunks:
            if row in self.progress and row:
                self.progress[row] = replace(
                    self.progress[row], size=self.progress[row].size + len(chunk)
                )
            yield chunk
