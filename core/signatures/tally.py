"""Counts the records of one log that say the same thing, and how they recur."""

from dataclasses import dataclass
from datetime import datetime

from bootmedic.core.model.logs import ErrorLevel
from bootmedic.core.sources.records.joining import Record

_LONGEST_PAUSE = 25 * 60  # seconds; bootkube tries again after 20 minutes, a controller sooner


@dataclass(slots=True)
class Tally:
    """The count and timing of one error in one log."""

    first: Record
    last: Record
    count: int = 0
    gravity: ErrorLevel = ErrorLevel.ERROR
    unit: str = ""  # the unit that this error made fail
    cleared: Record | None = None
    succeeded: Record | None = None  # the line in which its unit later succeeded
    streak: int = 0
    streak_seconds: float = 0
    pause_seconds: float = 0
    began: datetime | None = None
    _latest: datetime | None = None

    def add(self, record: Record, time: datetime | None) -> None:
        pause = (time - self._latest).total_seconds() if time and self._latest else 0
        if abs(pause) > _LONGEST_PAUSE:
            self.streak, self.streak_seconds, self.pause_seconds = 0, 0, 0
        else:
            self.streak_seconds += pause
            self.pause_seconds = max(self.pause_seconds, pause)
        self.began = self.began or time
        self.count, self.streak = self.count + 1, self.streak + 1
        self.last, self._latest = record, time or self._latest
        self.gravity, self.succeeded = error_level_of(record), None


def error_level_of(record: Record) -> ErrorLevel:
    return {
        "fatal": ErrorLevel.FATAL,
        "warning": ErrorLevel.WARNING,
        "info": ErrorLevel.HINT,
        "debug": ErrorLevel.HINT,
    }.get(record.head.level, ErrorLevel.ERROR)
