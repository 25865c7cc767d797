"""Connects Python's logging to the log. It is imported before first paint, so it loads little."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bootmedic.core.own_log.writer import LogWriter

_logger = logging.getLogger("bootmedic")  # not the root: libraries log secrets
_SILENCE = logging.NullHandler()  # without one, Python prints a library's warnings unredacted


class _Handler(logging.Handler):
    def __init__(self, folder: Path | None, command: str, *, echo: bool) -> None:
        super().__init__()
        self.folder = folder
        self.writer: LogWriter | None = None  # made for the first line
        self._command = command
        self._echo = echo

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(Exception):  # a line is not worth a failure, and `handleError` would print it
            if self.writer is None:
                from bootmedic.core.own_log.writer import LogWriter

                self.writer = LogWriter(self.folder, self._command, echo=self._echo)
            self.writer.take(record)


@contextmanager
def keeping_log(data_folder: Path, command: str, *, debug: bool = False) -> Iterator[None]:
    """Keep the log while the block runs. Nothing is opened or started before its first line."""
    handler = _Handler(data_folder / "logs", command, echo=debug)
    logging.root.addHandler(_SILENCE)
    _logger.addHandler(handler)
    _logger.setLevel(logging.DEBUG if debug else logging.INFO)
    try:
        yield
    finally:
        _logger.setLevel(logging.NOTSET)
        _logger.removeHandler(handler)
        if handler.writer:
            handler.writer.finish()


def lines_of_case(case_id: str) -> bytes:
    """Return all that the log holds of one case, redacted with every secret that is known now."""
    return b"".join(each.writer.lines_of(case_id) for each in _handlers() if each.writer)


def keep_log_off_disk() -> None:
    """Save nothing, for a command that leaves nothing behind. Call it before the first line."""
    for handler in _handlers():
        handler.folder = None


def _handlers() -> list[_Handler]:
    return [handler for handler in _logger.handlers if isinstance(handler, _Handler)]
