"""Reads the time stamp of a log line, in the formats that the installer and a cluster write."""

import re
from datetime import UTC, datetime, timedelta

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CLOCK = r"(\d\d):(\d\d):(\d\d)"
_SYSLOG = re.compile(rf"({'|'.join(_MONTHS)}) +(\d\d?) {_CLOCK}")
_KLOG = re.compile(rf"[IWEF](\d\d)(\d\d) {_CLOCK}")
_ISO = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[+-]\d\d:?\d\d)?")
_STAMP_WITHIN = 80


def time_of(line: str, written: datetime) -> datetime | None:
    """Return the line's time, if it has one.

    A stamp without a zone is UTC, as on CoreOS. One without a year is shortly before `written`.
    """
    try:
        if match := _SYSLOG.match(line):
            return _without_year(_MONTHS.index(match[1]) + 1, match, written)
        if match := _KLOG.match(line):
            return _without_year(int(match[1]), match, written)
        if match := _ISO.search(line, 0, _STAMP_WITHIN):
            year, month, day, clock, zone = match.groups()
            before = line[: match.start()]
            if 1970 < int(year) < 3000 and (len(before) < 6 or before.endswith(('="', '":"', "["))):
                return datetime.fromisoformat(f"{year}-{month}-{day}T{clock}{zone or 'Z'}")
    except ValueError:
        pass
    return None


def _without_year(month: int, match: re.Match[str], written: datetime) -> datetime:
    day, hour, minute, second = map(int, match.groups()[1:])
    for year in range(written.year + 1, written.year - 8, -1):
        try:
            time = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        except ValueError:  # 29 February
            continue
        if time <= written + timedelta(days=2):
            return time
    raise ValueError("no such day")
