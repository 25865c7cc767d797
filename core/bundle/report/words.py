"""Holds the wording that the report and the Markdown summary share."""

import re
from datetime import UTC, datetime

from bootmedic.core.model.finding import Evidence
from bootmedic.core.model.snapshot import Mode, Snapshot

# Controls, marks that reorder text, and halves of characters, which UTF-8 cannot hold.
_UNSEEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MODES = {
    Mode.OFFLINE: "offline, from the files alone",
    Mode.FILES_ONLY: "from the files alone",
    Mode.ARCHIVE: "from an archive",
}


def visible(text: str) -> str:
    """Spell out the characters that would hide or disguise what a line says."""
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def in_utc(time: datetime) -> datetime:
    """Convert a time to UTC. One with no zone is in UTC already, which the hosts keep."""
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError:  # Go's zero time, written in an eastern zone
        return time.replace(tzinfo=UTC)


def moment(time: datetime) -> str:
    return f"{in_utc(time):%Y-%m-%d %H:%M} UTC"


def recorded(snapshot: Snapshot) -> str:
    how = _MODES.get(snapshot.mode)
    return f"Recorded {moment(snapshot.taken_at)}" + (f", {how}" if how else "")


def origin(evidence: Evidence) -> str:
    return evidence.source + (f", line {evidence.line}" if evidence.line else "")
