"""Recognises files left by an earlier attempt. `since` is when the latest attempt began."""

from collections import deque
from datetime import UTC, datetime, timedelta, timezone
from typing import IO

from bootmedic.core import text
from bootmedic.core.log_lines import time_of
from bootmedic.core.sources.logs import naming
from bootmedic.core.sources.logs.members import Member

_UNKNOWN_BEFORE = 946_684_800  # 2000: tools that keep no time write 1970 or 1980
_FILE_TIME_ERROR = timedelta(minutes=1)
_ZONE_ERROR = timedelta(hours=26)
_WESTMOST = timezone(timedelta(hours=-12))  # where a stamp means the latest moment
_STAMPED_WITHIN = 16 << 10  # of a log's end


def is_older(file: Member, since: datetime | None) -> bool:
    """Return whether the file is older in every time zone, by its name's stamp or its time.

    A log at the top is always read, since its own lines date it better.
    """
    if since is None or not (file.is_folder or "/" in file.path or naming.is_archive(file.path)):
        return False
    if gathered := naming.gathered_at(stamped_part(file.path), _WESTMOST):
        return gathered < since
    error = _ZONE_ERROR if file.zipped else _FILE_TIME_ERROR
    return _UNKNOWN_BEFORE < file.modified < (since - error).timestamp()


def may_be_older(path: str, since: datetime) -> bool:
    """Return whether a bundle's stamp is older in the installer's zone, but not in all zones."""
    bundle = stamped_part(path)
    here, latest = naming.gathered_at(bundle, since.tzinfo), naming.gathered_at(bundle, _WESTMOST)
    return here is not None and latest is not None and here < since <= latest


def stamped_part(path: str) -> str:
    """Return the path up to the first bundle with a time stamp in its name, or ""."""
    parts = path.split("/")
    stamped = (n for n, name in enumerate(parts, 1) if naming.gathered_at(name, UTC))
    return "/".join(parts[: next(stamped, 0)])


def ends_after(log: IO[bytes], since: datetime) -> bool:
    """Return whether the log's last time is from `since` to a time zone's error later."""
    tail = b"".join(deque(text.blocks(log), maxlen=2))[-_STAMPED_WITHIN:]
    lines = reversed(tail.decode(errors="replace").split("\n"))
    ended = next(filter(None, (time_of(line[:200], since) for line in lines)), None)
    return ended is not None and since <= ended < since + _ZONE_ERROR
