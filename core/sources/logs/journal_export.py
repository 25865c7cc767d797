"""Renders systemd's journal export and JSON formats as `journalctl -o short-iso --utc` does."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache

from bootmedic.core import text
from bootmedic.core.sources.logs.streams import Chunks, stream_of

LARGEST_ENTRY = 16 << 20
_MOST_PRETTY_LINES = 100_000  # of one entry
_LENGTH = 8  # bytes, before a binary value
_BLANK_LINE = re.compile(rb"\n\r?\n")
SHOWN = (
    b"MESSAGE",
    b"__REALTIME_TIMESTAMP",
    b"_HOSTNAME",
    b"SYSLOG_IDENTIFIER",
    b"_COMM",
    b"_PID",
)

_Fields = dict[bytes, bytes]
_Marks = Sequence[tuple[bytes, bytes]]


def render_journal(chunks: Chunks) -> Chunks:
    """Render an export. Raises ValueError or EOFError at damage, after the lines before it."""
    for entries in read_entries(chunks, SHOWN):
        yield b"".join([line for fields in entries for line in _line(fields)])


def render_json_journal(chunks: Chunks) -> Chunks:
    """Render `journalctl -o json` or `json-pretty`, passing on what does not parse."""
    held: list[str] = []
    for line in text.lines(stream_of(chunks)):
        if line == "{" or (held and line != "}" and len(held) < _MOST_PRETTY_LINES):
            held.append(line)
            continue
        entry, held = "\n".join([*held, line]), []
        yield _from_json(entry)
    if held:
        yield _from_json("\n".join(held))


def _from_json(entry: str) -> bytes:
    try:
        stored = json.loads(entry)
        fields = {name: _value(stored[name.decode()]) for name in SHOWN if name.decode() in stored}
    except (ValueError, TypeError, RecursionError):
        return entry.encode(errors="replace") + b"\n"
    return b"".join(_line(fields))


def _value(value: str | list[int] | None) -> bytes:
    """Decode a JSON field, which is a list of bytes if unprintable, and null if large."""
    return bytes(value) if isinstance(value, list) else str(value or "").encode(errors="replace")


def read_entries(chunks: Chunks, names: Sequence[bytes]) -> Iterator[list[_Fields]]:
    """Yield the entries that each chunk completes, with at least the named fields.

    Raises ValueError or EOFError at damage. Any line may end in CRLF: an export writes a value that
    holds a CR as a binary field.
    """
    marks = [(name, b"\n" + name + b"=") for name in names]
    rest = b"\n"  # so that a line end comes before every field
    for chunk in chunks:
        data, start, entries = rest + chunk, 0, []
        while entry := _entry(data, start, marks):
            fields, start = entry
            entries.append(fields)
        yield entries
        if len(rest := data[start:]) > LARGEST_ENTRY:
            raise ValueError("a journal entry is too large")
    if rest.strip():
        if last := _entry(rest + b"\n\n", 0, marks):
            yield [last[0]]
        if not (last and rest.endswith(b"\n")):
            raise EOFError("the last journal entry is incomplete")


def _entry(data: bytes, start: int, marks: _Marks) -> tuple[_Fields, int] | None:
    """Parse the entry after the line end at `start`, or return None if it is incomplete."""
    blank = _BLANK_LINE.search(data, start)
    end = blank.start() if blank else start
    # Only a binary field has NULs, in its length, which may itself begin like a blank line.
    if (
        not blank
        or b"=" not in data[data.rfind(b"\n", start, end) + 1 : end]
        or data.find(0, start, end) >= 0
    ):
        return _field_by_field(data, start)
    fields = {}
    for name, mark in marks:
        if (at := data.find(mark, start, end)) >= 0:
            fields[name] = data[at + len(mark) : data.index(b"\n", at + 1)].removesuffix(b"\r")
    return fields, blank.end() - 1


def _field_by_field(data: bytes, start: int) -> tuple[_Fields, int] | None:
    fields: _Fields = {}
    while (end := data.find(b"\n", start + 1)) >= 0:
        if not (line := data[start + 1 : end].removesuffix(b"\r")):
            return fields, end
        name, is_text, value = line.partition(b"=")
        if not is_text:
            if not (binary := _binary_value(data, end + 1)):
                break
            value, end = binary
        fields[name], start = value, end
    return None


def _binary_value(data: bytes, start: int) -> tuple[bytes, int] | None:
    """Return the value whose length is at `start` and its line's end, or None if incomplete."""
    size = int.from_bytes(data[start : start + _LENGTH], "little")
    end = min(start + _LENGTH + size, len(data))
    ends_there = data.startswith((b"\n", b"\r\n"), end)
    if ends_there and not data.startswith(b"\r\n", start - 2):
        return data[start + _LENGTH : end], data.index(b"\n", end)
    # A transfer as text puts a CR before an LF within the length and the value too.
    length, begin = _without_added_crs(data, start, _LENGTH)
    value, end = _without_added_crs(data, begin, min(int.from_bytes(length, "little"), len(data)))
    if not data.startswith((b"\n", b"\r\n"), end) and ends_there:  # or it left them as they were
        end = start + _LENGTH + size
        value = data[start + _LENGTH : end]
    end = data.find(b"\n", end)
    return (value, end) if end >= 0 else None


def _without_added_crs(data: bytes, start: int, size: int) -> tuple[bytes, int]:
    """Return `size` bytes from `start`, counting CRLF as one LF, and where they end."""
    end = start + size
    while (further := start + size + data.count(b"\r\n", start, end + 1)) > end:
        end = further
    return data[start:end].replace(b"\r\n", b"\n"), end


def _line(fields: _Fields) -> Iterator[bytes]:
    if (message := fields.get(b"MESSAGE")) is not None:
        pid = fields.get(b"_PID")
        yield b"%b %b %b%b: %b\n" % (
            _stamp(fields.get(b"__REALTIME_TIMESTAMP", b"")[:-6]),
            fields.get(b"_HOSTNAME", b"localhost"),
            fields.get(b"SYSLOG_IDENTIFIER") or fields.get(b"_COMM", b"unknown"),
            b"[%b]" % pid if pid else b"",
            message.rstrip(b"\n").replace(b"\n", b"\n    "),
        )


@lru_cache(maxsize=1)
def _stamp(seconds: bytes) -> bytes:
    valid = seconds.isdigit() and len(seconds) <= 10
    return time.strftime(
        "%Y-%m-%dT%H:%M:%S+0000", time.gmtime(int(seconds) if valid else 0)
    ).encode()
