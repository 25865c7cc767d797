"""Parses one line of the installer's log, in its file, piped or terminal form."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LOGRUS = re.compile(r'(?:time="(?P<time>[^"]{1,40})" )?level=(?P<level>[a-z]+)(?: msg=|$| )')
# A carriage return in relayed output can cost the level its first letter.
_CONSOLE = re.compile(
    r"\s*(TRACE|D?EBUG|INFO|WARN(?:ING)?|ERRO(?:R)?|FATA(?:L)?)(?:\[\d+\])?(?: +|$)"
)
_CONSOLE_LEVELS = {"EBUG": "debug", "WARN": "warning", "ERRO": "error", "FATA": "fatal"}
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*+)(?:"(?=\s*$| [\w.-]+=)|\\?$)')
_ERROR_FIELD = re.compile(r' err(?:or)?=(?:"((?:[^"\\]++|\\.)*+)|(\S+))')
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}


@dataclass(frozen=True, slots=True)
class LogRecord:
    level: str
    message: str
    time: datetime | None = None
    error: str = ""  # logrus's `error=` field


def parse_line(line: str) -> LogRecord | None:
    if "\x1b" in line:
        line = _COLOUR.sub("", line)
    if match := _CONSOLE.match(line):
        return LogRecord(
            _CONSOLE_LEVELS.get(match[1], match[1].lower()), line[match.end() :].strip()
        )
    # CI systems and Ansible put their own prefix before the record.
    if match := _LOGRUS.search(line, 0, 300):
        message = line[match.end() :] if match[0].endswith("msg=") else ""
        words, fields = _unquote(message)
        error = _ERROR_FIELD.search(fields if message else line[match.end() - 1 :])
        reason = unescape(error[1] or error[2] or "") if error else ""
        return LogRecord(match["level"], words, _time(match["time"]), reason)
    return None


def unescape(text: str) -> str:
    """Undo the escapes of a Go or JSON string, which may be cut short."""
    return _ESCAPE.sub(_unescape, text)


def _unquote(message: str) -> tuple[str, str]:
    """Return the message, and the fields after it."""
    if not (quoted := _QUOTED.match(message)):
        return message.strip(), ""
    return unescape(quoted[1]), message[quoted.end() :]


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) == 1:
        return _ESCAPED.get(code, code)
    point = int(code[1:], 16)
    return "\ufffd" if 0xD800 <= point <= 0xDFFF else chr(point)  # half a pair cannot be printed


def _time(text: str | None) -> datetime | None:
    try:
        time = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    if not 1970 < time.year < 3000:  # beyond these, converting to local time can fail
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
