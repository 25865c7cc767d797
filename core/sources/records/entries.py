"""Parses one line of any log into its program, level and message."""

import json
import re
from dataclasses import dataclass

from bootmedic.core.sources.install_log import parse_line

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_ISO = rf"\d{{4}}[-/]\d\d[-/]\d\d[T ]{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_STAMP = rf"[A-Z][a-z]{{2}} +\d\d? {_CLOCK}|(?:[A-Z][a-z]{{2}} )?{_ISO}(?: UTC| GMT)?"
_PROGRAM = r"(?P<program>[\w(][\w.@:()/-]*?)\[\d+\]:(?: |$)|(?P<bare>kernel|audit): "
_JOURNAL = re.compile(
    rf" {{0,8}}(?:(?P<stamp>{_STAMP}|\[ *\d+\.\d+\]) +(?:(?P<host>[\w.-]+) )?)?(?:{_PROGRAM})"
)
# What a container runtime, a CI system or a console puts before the program's own line.
_CARRIER = re.compile(
    rf"(?:(?:{_ISO}|\[{_ISO}\]|\[ *\d+\.\d+\]|\[?{_CLOCK}\]?)(?:[ \t]|$)(?:std(?:out|err) [FP] )?)+"
    rf"|[A-Z][a-z]{{2}} +\d\d? {_CLOCK} "
)
_KLOG = re.compile(rf"([IWEF])\d{{4}} {_CLOCK} +\d+ [\w.-]+:\d+\] ?")
_TAGGED = re.compile(
    r"\s*(?:\[(DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\] *:? *|<(info|warn|error)> +(?:\[[\d.]+\] )?"
    r"|(?:\d+ )?(DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL|FATAL)(?:\t| *: | (?=[a-z_]+\.[a-z_.]+ ))"
    r"|([DIWEC]) \| )"
)
_SELF_DECLARED = re.compile(r"\s*(?:(Error|error|ERROR|Failed)|Fatal|fatal|panic)(?: \w+)?: ")
_LEVELS = {
    "d": "debug",
    "t": "debug",
    "i": "info",
    "w": "warning",
    "e": "error",
    "f": "fatal",
    "c": "fatal",
    "p": "fatal",
}


@dataclass(slots=True)
class Entry:
    """One parsed line of a log."""

    number: int
    raw: str
    message: str
    level: str = ""  # debug, info, warning, error or fatal; empty if the line does not say
    program: str = ""
    host: str = ""
    carried: bool = False  # it has a journal's or a container runtime's prefix
    labelled: bool = False  # its logger marks each message, so it begins one

    @property
    def bare(self) -> bool:
        return not (self.carried or self.labelled)


def parse_entry(number: int, line: str) -> Entry:
    entry = Entry(number, line, line)
    if prefix := _JOURNAL.match(line):
        entry.program = prefix["program"] or prefix["bare"]
        entry.host = prefix["host"] or ""
    if prefix := prefix or _CARRIER.match(line):
        entry.message, entry.carried = line[prefix.end() :], True
    if labelled := _labelled(entry.message):
        level, entry.message = labelled
        entry.level, entry.labelled = _LEVELS.get(level[:1].lower(), ""), True
    elif declared := _SELF_DECLARED.match(entry.message):
        entry.level = "error" if declared[1] else "fatal"
    return entry


def _labelled(text: str) -> tuple[str, str] | None:
    """Return the level and the message, in the loggers' formats."""
    if klog := _KLOG.match(text):
        return klog[1], text[klog.end() :]
    if text.startswith("{") and (fields := _json_fields(text)):
        return fields
    if tagged := _TAGGED.match(text):
        return tagged[tagged.lastindex or 0], text[tagged.end() :]
    if record := parse_line(text):
        return record.level, ": ".join(filter(None, (record.message, record.error)))
    return None


def _json_fields(text: str) -> tuple[str, str] | None:
    if '"level"' not in text:
        return None
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        level = re.search(r'"level": ?"(\w+)"', text)  # cut short, or wrapped
        return (level[1], text) if level else None
    if not isinstance(fields.get("level"), str):
        return None
    words = [fields.get(name) for name in ("msg", "message", "error", "err")]
    message = ": ".join(word for word in words if word and isinstance(word, str))
    # Without an error of its own, what a message is about lies in its other fields.
    return fields["level"], message if fields.get("error") or fields.get("err") else text
