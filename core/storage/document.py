"""One versioned JSON file that survives crashes, concurrent writers and corruption."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from bootmedic.core.errors import reason
from bootmedic.core.model.codec import MalformedRecord, describe_losses, encode, rewritten, salvage
from bootmedic.core.model.file_warning import FileWarning, Omission
from bootmedic.core.storage.new_file import write_atomically
from bootmedic.core.storage.renaming import retry_if_locked

T = TypeVar("T")

_LOCK_SECONDS = 5


class _NewerFormat(Exception):
    pass


class Document(Generic[T]):
    """Holds one record whose fields all have defaults.

    Trouble with the disk never raises: the value then lives in memory, and `warning` says so.
    A field or entry that cannot be read is named there too, and stays in the file.
    """

    def __init__(
        self, path: Path, kind: type[T], version: int, if_unreadable: tuple[T, str] | None = None
    ) -> None:
        """`if_unreadable` is a safer value than the defaults, and what it means to the user."""
        self.path = path
        self._kind = kind
        self._version = version
        self._lock = threading.Lock()
        self._unsaved: list[Callable[[T], T]] = []
        self._trouble: FileWarning | None = None  # until the next save succeeds
        self._set_aside: FileWarning | None = None
        self._unread: FileWarning | None = None
        safe, meaning = if_unreadable or (kind(), "it counts as empty")
        self._meaning = meaning
        self._safe_values = {name: getattr(safe, name) for name in encode(safe)}
        try:
            self._saved, _ = self._read()
        except (OSError, MalformedRecord, _NewerFormat) as error:
            self._saved = safe
            detail = f"could not be read ({reason(error)}), so {meaning}"
            if isinstance(error, MalformedRecord):
                detail += "; it is set aside at the next save"
            self._trouble = self._warning(detail)
        self.value = self._saved

    @property
    def warning(self) -> FileWarning | None:
        return self._trouble or self._set_aside or self._unread

    def update(self, change: Callable[[T], T]) -> T:
        """Apply `change` to what is on disk now, so that another process's update is kept."""
        from filelock import FileLock  # slow to import, and most runs write nothing

        with self._lock:
            changes = [*self._unsaved, change]
            try:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with FileLock(f"{self.path}.lock", timeout=_LOCK_SECONDS):
                    old, stored = self._read_or_set_aside()
                    value = old
                    for pending in changes:
                        value = pending(value)
                    content = encode(value) | rewritten(stored, old, value, self._kind)
                    text = json.dumps({"version": self._version, **content}, indent=2)
                    write_atomically(self.path, text.encode())
            except (OSError, _NewerFormat) as error:
                self.value = change(self.value)
                self._unsaved = changes
                self._trouble = self._warning(
                    f"could not be saved ({reason(error)}); changes last until you quit"
                )
            else:
                self.value = self._saved = value
                self._unsaved, self._trouble = [], None
            return self.value

    def _read(self) -> tuple[T, dict[str, Any]]:
        """Returns the record, and the fields as they are stored."""
        try:
            stored = json.loads(retry_if_locked(self.path.read_bytes))
        except (FileNotFoundError, NotADirectoryError):
            return self._kind(), {}
        except (ValueError, RecursionError):
            raise MalformedRecord("it is not JSON") from None
        version = stored.pop("version", None) if isinstance(stored, dict) else None
        if type(version) is not int or version < 1:
            raise MalformedRecord("it has no format version")
        if version > self._version:
            raise _NewerFormat("a newer bootmedic wrote it; upgrade to use it")
        record, losses = salvage(self._kind, stored, self._safe_values)
        detail = f"was read in part, and keeps the rest: {describe_losses(losses)}"
        if losses:  # the damage may be to the name of a field that seems to be absent
            absent = {name: safe for name, safe in self._safe_values.items() if name not in stored}
            as_read, record = record, replace(record, **absent)  # type: ignore[type-var]
            detail += f"; {self._meaning}" if record != as_read else ""
        self._unread = FileWarning(str(self.path), detail, Omission.IN_PART) if losses else None
        return record, stored

    def _read_or_set_aside(self) -> tuple[T, dict[str, Any]]:
        """Read the file. A corrupt one is renamed, and its last good value is used."""
        try:
            return self._read()
        except MalformedRecord:
            aside = self.path.with_name(f"{self.path.name}.corrupt-{time.time_ns()}")
            retry_if_locked(lambda: self.path.replace(aside))
            self._set_aside = self._warning(f"was corrupt, and is kept as {aside.name}")
            return self._saved, {}

    def _warning(self, detail: str) -> FileWarning:
        return FileWarning(str(self.path), detail)
