"""An append-only file of records, one JSON object to a line. A torn line costs only itself."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from bootmedic.core.errors import reason
from bootmedic.core.model.codec import MalformedRecord, describe_losses, encode, salvage
from bootmedic.core.model.file_warning import FileWarning, Omission
from bootmedic.core.model.stand_ins import STAND_INS
from bootmedic.core.storage.new_file import open_private

T = TypeVar("T")
_LOCK_SECONDS = 5


class Ledger(Generic[T]):
    """A file of records. If the disk fails, new ones wait in memory, and `warning` says so."""

    def __init__(self, path: Path, kind: type[T], version: int) -> None:
        self.path = path
        self._kind = kind
        self._version = version
        self._lock = threading.Lock()
        self._unsaved: list[T] = []
        self._unwritable: FileWarning | None = None
        self._unreadable: FileWarning | None = None

    @property
    def warning(self) -> FileWarning | None:
        return self._unwritable or self._unreadable

    def append(self, record: T) -> None:
        with self._lock:
            self._unsaved.append(record)
            try:
                self._write(self._unsaved)
            except OSError as error:
                detail = f"could not be saved ({reason(error)}); new entries last until you quit"
                self._unwritable = FileWarning(str(self.path), detail)
            else:
                self._unsaved, self._unwritable = [], None

    def commit(self, record: T) -> None:
        """Append a record and wait until it is on the disk. Raises OSError."""
        with self._lock:
            self._write([*self._unsaved, record], durably=True)
            self._unsaved, self._unwritable = [], None

    def read(self) -> list[T]:
        """Return the records, oldest first."""
        with self._lock:
            return [*self._stored(), *self._unsaved]

    def _write(self, records: Sequence[T], *, durably: bool = False) -> None:
        from filelock import FileLock  # Windows does not append atomically

        lines = (json.dumps({"version": self._version, **encode(r)}) for r in records)
        data = "".join(f"{line}\n" for line in lines).encode()
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (
            FileLock(f"{self.path}.lock", timeout=_LOCK_SECONDS),
            open(self.path, "a+b", buffering=0, opener=open_private) as file,
        ):
            if end := file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                data = data if file.read(1) == b"\n" else b"\n" + data
            try:
                while data:
                    data = data[file.write(data) :]
                if durably:
                    os.fsync(file.fileno())
            except OSError:
                file.truncate(end)  # or the next attempt would repeat the lines that fitted
                raise

    def _stored(self) -> Iterator[T]:
        try:
            lines = self.path.read_bytes().splitlines()
        except FileNotFoundError:
            return
        except OSError as error:
            self._unreadable = FileWarning(str(self.path), f"could not be read ({reason(error)})")
            return
        losses = []
        for number, line in enumerate(lines, 1):
            try:
                if isinstance(stored := json.loads(line), dict):
                    stored.pop("version", None)
                record, lost = salvage(self._kind, stored, STAND_INS, whole=True)
            except (ValueError, RecursionError):
                losses.append(f"line {number} is damaged")
            except MalformedRecord as error:
                losses.append(f"line {number} is left out, as {error.cause}")
            else:
                losses += (f"in line {number}, {each}" for each in lost)
                yield record
        detail = f"was read in part, and keeps the rest: {describe_losses(losses)}"
        self._unreadable = FileWarning(str(self.path), detail, Omission.IN_PART) if losses else None
