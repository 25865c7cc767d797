"""Takes the lines that bootmedic logs, and redacts and writes them on a thread of its own."""

import logging
import sys
import threading
import time
import weakref
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from bootmedic.core.concurrency import spawn
from bootmedic.core.crash import describe_for_log, describe_system
from bootmedic.core.own_log.files import LogFiles
from bootmedic.core.own_log.scope import NO_CASE, Scope, current_scope
from bootmedic.core.redaction.in_use import HasFinder, redacted, redacted_text, redactors_in_use

_DELAY_SECONDS = 0.5  # lines are written in batches
_CLOSING_SECONDS = 10  # a disk that hangs must not keep the program from ending
_MOST_WAITING = 20_000
_REPEATS_IN_FULL = 4
_LONGEST_LINE = 2000


class LogWriter:
    """Writes the log. Whoever logs waits for neither the redactor nor the disk."""

    def __init__(self, folder: Path | None, command: str, *, echo: bool) -> None:
        """With `echo`, each line goes to standard error too."""
        self._echo = echo
        start = _prefix(time.time(), NO_CASE, "INFO", "cli")
        self._files = LogFiles(folder, lambda: f"{start}{command}: {describe_system()}\n".encode())
        self._no_scope = Scope()
        self._waiting: deque[tuple[str, str]] = deque(maxlen=_MOST_WAITING)  # prefix and message
        self._redactors: set[HasFinder] = set()  # kept for those lines, if their cases close
        self._applied: weakref.WeakSet[object] = weakref.WeakSet()  # the finders, to the files
        self._due = False
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._writing = threading.Lock()

    def take(self, record: logging.LogRecord) -> None:
        """Queue a line, unless it has come too often."""
        scope = current_scope.get() or self._no_scope
        with self._lock:
            self._redactors |= redactors_in_use()
            if (count := scope.count(record)) <= _REPEATS_IN_FULL or count.bit_count() == 1:
                self._waiting.append(_entry(record, scope.case_id, count))
            if not self._due:
                spawn(self._write_soon, "log")
                self._due = True

    def finish(self) -> None:
        """Write what is waiting."""
        self._closing.set()
        with suppress(TimeoutError, RuntimeError):  # the latter if no thread can be started
            spawn(self._write, "log").exception(_CLOSING_SECONDS)

    def lines_of(self, case_id: str) -> bytes:
        """Return one case's lines, of this run and of others, without the case's mark."""
        self._write()
        mark, own = case_id.encode(), []
        with self._writing:
            for line in self._files.lines():
                if (parts := line.split(b" ", 2))[1:2] == [mark]:
                    own.append((parts[0], parts[-1]))
        own.sort(key=lambda line: line[0])  # two processes may have had the case open at once
        return redacted(b"".join(map(b" ".join, own)), redactors_in_use())

    def _write_soon(self) -> None:
        self._closing.wait(_DELAY_SECONDS)
        self._write()

    def _write(self) -> None:
        with self._writing:
            with self._lock:
                waiting, redactors = list(self._waiting), self._redactors | redactors_in_use()
                self._waiting.clear()
                self._redactors, self._due = set(), False
            finders = [redactor.finder for redactor in redactors]
            if not all(finder in self._applied for finder in finders):
                # A secret may be learnt only after a line that holds it was written.
                self._files.rewrite(partial(redacted, redactors=redactors))
                self._applied.update(finders)
            lines = [
                f"{prefix}{line[:_LONGEST_LINE]}\n"  # cut only now: half a secret is not found
                for prefix, message in waiting
                for line in redacted_text(message, redactors).splitlines()
            ]
            self._files.append(line.encode() for line in lines)
            if self._echo and sys.stderr:
                with suppress(OSError, ValueError):
                    sys.stderr.writelines(lines)


def _entry(record: logging.LogRecord, case_id: str, count: int) -> tuple[str, str]:
    message = record.getMessage()
    if count >= _REPEATS_IN_FULL:
        message += f" ({count} times so far; logged next at {count * 2})"
    if record.exc_info and (error := record.exc_info[1]):
        message += f"\n{describe_for_log(error)}"
        case_id = getattr(error, "case_id", case_id)
    source = record.name.removeprefix("bootmedic.").removeprefix("core.")
    return _prefix(record.created, case_id, record.levelname, source), message


def _prefix(created: float, case_id: str, level: str, source: str) -> str:
    stamp = datetime.fromtimestamp(created, UTC).isoformat(timespec="milliseconds")
    return f"{stamp.removesuffix('+00:00')}Z {case_id} {level} {source}: "
