"""Takes the log lines out of text that a person may have written around them."""

import re
from collections.abc import Callable
from itertools import islice

from bootmedic.core import text
from bootmedic.core.sources.install_log import parse_line
from bootmedic.core.sources.logs import content, streams
from bootmedic.core.sources.logs.streams import Chunks
from bootmedic.core.sources.records.unwrapping import unwrapped

# A sentence can mention an error too, so a program's line must also begin like one.
_PROGRAMS_START = re.compile(
    r"\W{0,4}(?:(?i:error|fatal|panic|warning|failed|unable|cannot|could not|rpc error|dial tcp"
    r"|context deadline|connection (?:refused|reset|timed|closed))\b|[a-z][\w./@\[\]-]*:\s"
    r'|\w+=|[A-Z][a-z]+ "\w+://|\S+\.service\b|\S+@\S+: |\w+ (?:\w+ )?failed\b)'
    r"|\[ *[A-Z]+ *\] |NAME|Active: |Traceback |TASK \[|PLAY \[|grub|Entering |Conditions:|Events:"
)
_PERSONAL = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur|me|TO-?DO)\b(?![/=:.-]\w)")
_COMMAND = re.compile(
    r"(?:\[?[\w.-]+@[\w.-]+[^$#\n]{0,80}[$#]|\$|PS [^>]+>) +(?:sudo )?[a-z./][\w./-]*(?: |$)"
)
_STATUS = re.compile(
    r"goroutine \d+ \[|Caused by:$|-- (?:Boot|Reboot|Logs begin|Journal begins)"
    r'|\{.*"level": ?"\w+"|"[^"]+" \w+="|[\w.@-]+\[\d+\]: |\w+\.go:\d+\] '
    r"|Cluster operator \S+ \w+ is (?:True|False)|\w+(?:Degraded|Available|Progressing): "
    r"|(?:Starting|Stopping|Mounting) [A-Z/].*\.\.\.$|[\w./-]+\.[\w.()*]+\(.*\)$|/\S+\.go:\d+"
)
_HEADINGS = re.compile(r"(?:NAME|NAMESPACE|UNIT|CONTAINER|LAST SEEN)(?: {2,}[A-Z][A-Z() -]*)+$")
_UNIT = re.compile(r"[●\xd7○*] \S+\.service\b")
_OPENS_A_BLOCK = (":", "{", "(", "[")
# Words of a person's before a pasted line: `It says: Error: …`, `and then level=error …`.
_WORDS_BEFORE_A_RECORD = re.compile(
    r'(?:(?!time=|level=)\S+ )*?[A-Za-z,:]+ [a-z,:]+ .*?(?=time="|level=)'
)
_LEAD_IN = re.compile(": +")
_SENTENCE = re.compile(r"[A-Z][a-z]+ ")
_WRAPS, _TERMINALS = range(40, 133), (80, 120, 132)  # widths
_MOST_LEAD_INS = 4
_START = 300


def holds_log_lines(head: bytes) -> bool:
    return any(map(_LineFilter().kept, text.decode(head).split("\n")))


def log_lines(chunks: Chunks, left_out: Callable[[], object]) -> Chunks:
    """Blank all but the log lines, keeping line numbers. Call `left_out` once if any is lost."""
    line_filter, reported = _LineFilter(), False
    for block in text.blocks(streams.stream_of(chunks)):
        whole = block.decode(errors="replace").split("\n")
        kept = list(map(line_filter.kept, whole[:-1]))
        pairs = zip(whole, kept, strict=False)
        if not reported and any(old.strip() != new.strip() for old, new in pairs):
            reported = True
            left_out()
        yield "".join(f"{line}\n" for line in kept).encode()


class _LineFilter:
    """Filters lines in order, keeping table rows and indented blocks with their heading."""

    def __init__(self) -> None:
        self._in_table = self._in_block = self._in_quotes = False
        self._width = 0  # of the line before, if that was kept

    def kept(self, line: str) -> str:
        """Return as much of the line as a program wrote."""
        plain = content.as_typed(line).removeprefix("\ufeff").rstrip()
        self._in_table = bool(_HEADINGS.match(plain)) or (self._in_table and "   " in plain)
        self._in_block = self._in_block and plain[:1].isspace()
        wrapped, width = self._is_wrapped(plain), len(line.rstrip("\r"))
        # A mail program also leaves short lines, before a word that is too long.
        self._width = max(width, _WRAPS.start) if wrapped and plain else width
        odd_quotes = bool(plain.replace('\\"', "").count('"') % 2)
        self._in_quotes = (wrapped and self._in_quotes) != odd_quotes
        if self._in_table or self._in_block or wrapped:
            return line
        if not _is_programs(plain.lstrip("> \t")):
            self._width = 0
            return _after_lead_in(plain)
        self._in_block = plain.endswith(_OPENS_A_BLOCK) or bool(_UNIT.match(plain))
        return line

    def _is_wrapped(self, line: str) -> bool:
        """Return whether a terminal or a mail program broke this line off the one before."""
        if self._width not in _WRAPS or _PERSONAL.search(line):
            return False
        return self._in_quotes or (self._width in _TERMINALS and not _SENTENCE.match(line))


def _after_lead_in(line: str) -> str:
    lead_ins = [_WORDS_BEFORE_A_RECORD.match(line, 0, _START)]
    lead_ins += islice(_LEAD_IN.finditer(line), _MOST_LEAD_INS)
    rests = (line[lead_in.end() :] for lead_in in lead_ins if lead_in)
    return next(filter(_is_programs, rests), "")


def _is_programs(line: str) -> bool:
    if content.is_stamped(line) or any(kind.match(line) for kind in (_COMMAND, _STATUS, _UNIT)):
        return True
    if parse_line(line):
        return not _WORDS_BEFORE_A_RECORD.match(line, 0, _START)
    return any(
        (each != line and parse_line(each))
        or (_PROGRAMS_START.match(each) and content.is_output(each) and not _PERSONAL.search(each))
        for each in unwrapped(line)
    )
