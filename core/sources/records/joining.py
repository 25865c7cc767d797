"""Joins the lines that belong together."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from bootmedic.core.sources.records.entries import Entry, parse_entry
from bootmedic.core.sources.records.printing import PrintTracker, without_printed
from bootmedic.core.sources.records.unwrapping import unwrapped

UNIT_FAILED = (
    r"(?P<unit>[\w@.-]+)\.service: (?:(?:Main|Control) process exited, "
    r"code=(?:exited,? status=[1-9]|dumped)"
    r"|Failed with result '(?:exit-code|timeout|core-dump|oom-kill)')"
)
LOOK_BACK = 40  # records, for a failed unit's last error

_MOST_LINES = 80
_NARROWEST_WRAP, _WIDEST_WRAP = 56, 260
_WIDEST_MAIL, _TERMINAL_WIDTHS = 79, (80, 120, 132)
_UNIT_FAILED = re.compile(UNIT_FAILED)
_TROUBLE = ("warning", "error", "fatal")
_CONTINUES = re.compile(
    r"\s+\S|Caused by|: |\* |-{10,}|[{}\]]|RESPONSE[ :]|ERROR CODE|(?:GET|PUT|POST|DELETE) http"
    r"|\w+(?:Degraded|Available|Progressing):|status code: |with [\w.\[\]\"-]+,$|on \S+ line \d"
    r'|\d+: |"\w+": |(?:Status|Code|Message|Details|Reason|Target|Resource \w+)[:=]'
)
_TERRAFORM_SOURCE = re.compile(r"\s*(?:on \S+ line \d+|\d+: +(?:resource|data|provider|module) )")
_AFTER_TERRAFORM = re.compile(r"\s*(?:Error: |Warning: |[Ff]ailed to (?:fetch|read|apply)|Attempt)")
_NEVER_CONTINUES = re.compile(
    r"\s*(?:\[?[\w.-]+@[\w.-]+.{0,80}[$#] |[$#+]+ |-- |TASK \[|PLAY |\.\.\.|\[\.\.\.|NAME  )"
)
_ERROR_WORDS = re.compile(
    r"(?i)\b(?:error|failed|failure|fatal|cannot|can't|couldn't|could not|unable to|denied|refused"
    r"|not found|no such|invalid|timed out|unbound variable|not permitted|unauthorized|forbidden"
    r"|does not exist|unreachable|not supported|unsupported|exceeded|segmentation fault)\b"
)


@dataclass(slots=True)
class Record:
    """One message, with the lines that continue it."""

    entries: list[Entry]
    printed: bool = False  # part of a script or manifest
    failed_unit: str = ""  # systemd says that this unit failed
    last_error: "Record | None" = field(default=None, repr=False)  # of that unit

    @property
    def head(self) -> Entry:
        return self.entries[0]

    @property
    def message(self) -> str:
        """Return the message on one line, without Terraform's quotation of its own source."""
        parts = (e.message for e in self.entries if not _TERRAFORM_SOURCE.match(e.message))
        return " ".join(word for part in parts for word in part.split() if word.strip("-"))

    @property
    def reports_error(self) -> bool:
        if (level := self.head.level) in ("error", "fatal"):
            return True
        return bool(_ERROR_WORDS.search(without_printed(self.message[:4096], level)))


def records(
    lines: Iterable[str], first_number: int = 1, until: int | None = None
) -> Iterator[Record]:
    """Join lines into records. With `until`, yield only those that begin by that line."""
    recent: deque[Record] = deque(maxlen=LOOK_BACK)
    printing = PrintTracker()
    for record in _joined(lines, first_number, until):
        head = record.head
        record.printed = printing.is_printed(head)
        if ".service: " in head.message and (failed := _UNIT_FAILED.match(head.message)):
            record.failed_unit = failed["unit"]
            record.last_error = _last_error(record, recent)
        recent.append(record)
        yield record


def is_of_unit(program: str, unit: str) -> bool:
    """Return whether a program is named for a unit, as release-image-download.sh is."""
    return bool(program) and program.startswith(unit.partition("@")[0])


def _last_error(failure: Record, recent: deque[Record]) -> Record | None:
    unit = failure.failed_unit
    run: list[Record] = []
    for record in reversed(recent):
        if record.failed_unit == unit and not run:
            return record.last_error  # systemd says it twice
        if record.head.program != "systemd" and record.head.message.strip():
            run.append(record)
        elif unit in record.head.message and run:
            break  # the unit started here
    own = [r for r in run if is_of_unit(r.head.program, unit) or not r.head.program]
    # A unit's programs need not bear its name: then only what came just before can be its own.
    own = own or [r for r in run[:3] if r.reports_error and r.head.program == run[0].head.program]
    spoken = [r for r in own[:8] if not r.printed]
    return next((r for r in spoken if r.reports_error), spoken[0] if spoken else None)


def _joined(lines: Iterable[str], first_number: int, until: int | None) -> Iterator[Record]:
    record: Record | None = None
    width = 0  # of the line before
    for number, line in enumerate(lines, first_number):
        for text in unwrapped(line):
            entry = parse_entry(number, text)
            if record and len(record.entries) < _MOST_LINES:
                last, before, width = record.entries[-1], width, len(text)
                if _was_wrapped(last, entry, before):
                    record.entries[-1] = _rewrapped(last, entry, before)
                    continue
                if _continues(record, entry):
                    record.entries.append(entry)
                    continue
            if record:
                yield record
            if until is not None and number > until:
                return
            record, width = Record([entry]), len(text)
    if record:
        yield record


def _was_wrapped(last: Entry, entry: Entry, width: int) -> bool:
    """Return whether a terminal or a mail program broke one line in two."""
    if not entry.bare or not entry.raw.strip() or len(last.raw) > 16 * 1024:
        return False
    if last.labelled and last.raw.replace('\\"', "").count('"') % 2 and width <= _WIDEST_WRAP:
        return not _NEVER_CONTINUES.match(entry.raw)
    fits = width + len(entry.raw.split()[0]) < _NARROWEST_WRAP
    if fits or width > _WIDEST_WRAP or entry.level or (last.bare and not last.level):
        return False
    finished = last.raw.rstrip().endswith((".", "!", "}")) or _CONTINUES.match(entry.raw)
    return not (finished or _NEVER_CONTINUES.match(entry.raw))


def _rewrapped(last: Entry, entry: Entry, width: int) -> Entry:
    """Rejoin a wrapped line: a terminal breaks it within a word, other programs at a space."""
    full = len(last.raw) % width == 0 and (width in _TERMINAL_WIDTHS or width > _WIDEST_MAIL)
    again = len(last.raw) > width and len(last.raw) % width == 0
    joint = "" if full and (again or width in _TERMINAL_WIDTHS or len(entry.raw) == width) else " "
    return parse_entry(last.number, last.raw + joint + entry.raw)


def _continues(record: Record, entry: Entry) -> bool:
    head, last = record.head, record.entries[-1]
    if entry.carried and (entry.program, entry.host) != (head.program, head.host):
        return False
    if entry.labelled:
        # The installer's console form labels each line of a message anew.
        if entry.level != head.level or head.level not in _TROUBLE or entry.program:
            return False
        if '"level"' in entry.message:  # a JSON logger's message is whole
            return False
        if head.message.lstrip().startswith("Error: "):
            return not _AFTER_TERRAFORM.match(entry.message)
    elif entry.message.lstrip().startswith("Caused by") or last.message.rstrip() == "Caused by:":
        return True
    elif head.level not in _TROUBLE or _NEVER_CONTINUES.match(entry.message):
        return False
    if entry.message.strip() in ("]", "}", "],", "},") and not _is_open(record):
        return False
    if not head.message.strip() or entry.message.lstrip().startswith(("Error: ", "error: ")):
        return False
    return not entry.message.strip() or bool(_CONTINUES.match(entry.message))


def _is_open(record: Record) -> bool:
    """Return whether the record has an unclosed bracket."""
    text = "".join(entry.message for entry in record.entries)
    return text.count("[") + text.count("{") > text.count("]") + text.count("}")
