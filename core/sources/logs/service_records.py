"""Renders a bootstrap service's record as a line for each unresolved failure, or for its state."""

import json
import re

from bootmedic.core import text
from bootmedic.core.sources.logs.streams import Chunks, peeked

LARGEST_RECORD = 16 << 20
_STEPS = {"stage": "stage", "preCommand": "pre-command", "postCommand": "post-command"}
_BEFORE_ENTRY = re.compile(r"\s*[\[,]\s*")

_Entry = dict[str, str]


def render_record(service: str, chunks: Chunks) -> Chunks:
    """Render a record. Raises ValueError at damage, after the failures before it."""
    content = text.decode(peeked(chunks, LARGEST_RECORD)[0])
    entries, rest = _entries(content)
    lines = [_line(service, entry) for entry in _unresolved(entries)] or [_state(service, entries)]
    yield "".join(lines).encode(errors="replace")
    if "".join(rest.split()) not in ("]", "[]", ""):
        raise ValueError("it is not a whole list of records")


def _entries(content: str) -> tuple[list[_Entry], str]:
    """Return the complete entries, and the text after them."""
    entries = []
    decoder, position = json.JSONDecoder(), 0
    while gap := _BEFORE_ENTRY.match(content, position):
        try:
            value, position = decoder.raw_decode(content, gap.end())
        except (ValueError, RecursionError):
            break
        fields = value.items() if isinstance(value, dict) else ()
        entries.append({key: field for key, field in fields if isinstance(field, str)})
    return entries, content[position:]


def _unresolved(entries: list[_Entry]) -> list[_Entry]:
    failures: dict[str, list[int]] = {}
    for number, entry in enumerate(entries):
        step = _step(entry)
        if entry.get("result") == "success":
            if step:
                failures.pop(step, None)
            else:
                failures.clear()
        elif entry.get("result") == "failure":
            # A failed stage ends its service, which records the same failure again.
            before = entries[number - 1] if number else {}
            same = before.get("result") == "failure" and before.get("errorLine") == entry.get(
                "errorLine"
            )
            if step or not same:
                failures.setdefault(step, []).append(number)
    return [entries[number] for number in sorted(n for found in failures.values() for n in found)]


def _state(service: str, entries: list[_Entry]) -> str:
    """Describe a service's state by its last entry, as `openshift-install analyze` does."""
    last = entries[-1] if entries else {}
    if not any(entry.get("phase") == "service start" for entry in entries):
        state = "has never started"
    elif last.get("phase") in ("service end", "post-command end"):
        state = "succeeded"
    else:
        state = f"has not finished; its last entry is of {_step(last) or 'its start'}"
    return " ".join(f"{last.get('timestamp', '')} {service}.service {state}".split()) + "\n"


def _step(entry: _Entry) -> str:
    """Name the stage or command that an entry is about, or return "" for the whole service."""
    return next((f"{word} {entry[key]}" for key, word in _STEPS.items() if entry.get(key)), "")


def _line(service: str, entry: _Entry) -> str:
    line = f"{entry.get('timestamp', '')} {service}.service failed"
    if step := _step(entry):
        line += f" at {step}"
    if where := entry.get("errorLine"):
        line += f" (line {where})"
    if message := entry.get("errorMessage"):
        line += ": " + " | ".join(message.splitlines())
    return " ".join(line.split()) + "\n"
