"""Reads a line's log level, in the formats that the installer and a cluster write."""

import re
from enum import IntEnum

from bootmedic.core.logview.blocks import without_colours

_LOOKED_AT = 400


class Level(IntEnum):
    DEBUG = 0
    INFO = 1
    WARNING = 2
    ERROR = 3


def _stated(words: str, klog: str, priorities: str, etcd: str) -> str:
    """Build the pattern for one level, in syntax that both `re` and RE2 accept."""
    forms = [
        rf'\b(?:level|lvl|severity)(?:=|\\?": ?)\\?"?(?i:{words})\b',  # logrus, logfmt, JSON
        rf"(?:^|[\s\[])(?:{words.upper()})(?:[\s:\[\]]|$)",  # a terminal, zap, Ignition, Terraform
        rf"[<\[](?:{words})[>\]]",  # NetworkManager, HAProxy
        rf'"PRIORITY" ?: ?"[{priorities}]"',  # the journal as JSON
        rf"\d {etcd} \| ",
    ]
    if klog:
        forms.append(rf"\b[{klog}][01]\d[0-3]\d \d\d:\d\d:\d\d")
    return "|".join(forms)


_STATED = {
    Level.DEBUG: _stated("debug|trace", "", "7", "D"),
    Level.INFO: _stated("info|notice", "I", "56", "[IN]"),
    Level.WARNING: _stated("warning|warn", "W", "4", "W"),
    Level.ERROR: _stated("error|fatal|panic|critical|crit|fata|erro", "EF", "0-3", "[EC]"),
}
# The journal as text, and a console, state no level. systemd and scripts have their phrases.
_IMPLIED = {
    Level.WARNING: r"(?:^|[:\]] )[Ww]arning:|\[DEPEND\]|\[ TIME \]|Dependency failed for ",
    Level.ERROR: r"(?:^|[:\]] )(?:[Ee]rror|[Ff]atal|panic)[: ]|\[FAILED\]|(?:^|[:\]] )Failed "
    r"|Kernel panic|Out of memory: |status=\d+/FAILURE",
}
_READERS = [
    re.compile("|".join(f"(?P<{level.name}>{form})" for level, form in forms.items()).encode())
    for forms in (_STATED, _IMPLIED)
]


def level_of(line: bytes) -> Level:
    """Return the first level in the line, which may quote another, or else INFO."""
    start = without_colours(line[:_LOOKED_AT])
    for reader in _READERS:
        if match := reader.search(start):
            return Level[match.lastgroup or ""]
    return Level.INFO


def pattern_for(least: Level) -> str:
    """Build a pattern for every line of at least this level. It may match a few more."""
    return "|".join(
        form for forms in (_STATED, _IMPLIED) for level, form in forms.items() if level >= least
    )
