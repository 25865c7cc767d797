"""A terminal's output as an asciicast, version 2. What is typed is never recorded."""

import codecs
import json
import threading
import time
from contextlib import suppress
from pathlib import Path

from bootmedic.core.errors import UnusableInput, reason
from bootmedic.core.storage.new_file import open_private


class Recording:
    """Writes each event to the file at once, so that it plays even after a crash."""

    def __init__(
        self, path: Path, title: str, size: tuple[int, int], *, replace: bool = False
    ) -> None:
        """Create the file. Raises UnusableInput."""
        self.path = path
        self.trouble = ""  # why it stopped by itself
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._began = time.monotonic()
        self._lock = threading.Lock()
        try:
            self._file = open(path, "wb" if replace else "xb", opener=open_private)  # noqa: SIM115
        except OSError as error:
            raise UnusableInput(
                f"Cannot record to {path}: {reason(error).lower()}.", "Choose another file."
            ) from error
        header = {"version": 2, "width": size[0], "height": size[1], "title": title}
        self._write({**header, "timestamp": int(time.time())})

    def output(self, data: bytes) -> None:
        if text := self._decoder.decode(data):
            self._event("o", text)

    def resize(self, size: tuple[int, int]) -> None:
        self._event("r", f"{size[0]}x{size[1]}")

    def close(self) -> None:
        with self._lock, suppress(OSError):
            self._file.close()

    def _event(self, kind: str, text: str) -> None:
        self._write([round(time.monotonic() - self._began, 4), kind, text])

    def _write(self, value: object) -> None:
        try:
            with self._lock:
                if not self._file.closed:
                    self._file.write(json.dumps(value).encode() + b"\n")
                    self._file.flush()
        except OSError as error:
            self.trouble = f"The recording stopped: {reason(error).lower()}."
            self.close()
