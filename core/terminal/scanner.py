"""Splits a host's output into what the engine can take unread, and what needs a decision.

Nearly all of a flood is text, colours and cursor moves, which one regular expression passes
over. Every other sequence is parsed here, so the engine never sees half of one, a string, or a
costly one that nobody counted.
"""

import codecs
import re
from collections.abc import Generator, Iterator
from typing import NamedTuple

_LONGEST = 256  # of a sequence; anything longer is dropped
_NEEDS_DECISION = re.compile(
    r"""\x1b(?!
        \[[0-79;]{0,64}+m
      | \[(?:[0-36-9;:]|4(?!:)|5(?!8)){0,64}+m  # without the two forms that `emulator` rewrites
      | \[[0-9]{0,4}+(?:;[0-9]{0,4}+)?[KHA-DGdXP@r]
      | \([B0]
    )""",
    re.VERBOSE,
)
_CONTROLS = r"\x00-\x17\x19\x1c-\x1f"  # these act in mid-sequence; CAN, SUB and ESC end it
_CONTROL = re.compile(f"[{_CONTROLS}]")
_CSI_REST = re.compile(f"([ -?{_CONTROLS}]*)([@-~]?)")
_ESCAPE_REST = re.compile(f"([ -/{_CONTROLS}]*)([0-~]?)")
_CSI_BODY = re.compile(r"([<-?]?)([0-;]*)([ -/]*)")
_STRING_OPENERS = frozenset("]PX^_k")
_STRING_END = re.compile(r"[\x07\x18\x1a\x1b]")
_C1 = re.compile(r"[\x80-\x9f]")


class Csi(NamedTuple):
    """A control sequence that begins with ESC [."""

    command: str
    """The private marker, intermediates and final character: "?h", " q" or "J"."""
    parameters: str


class Escape(NamedTuple):
    command: str


class Osc(NamedTuple):
    """An operating system command: a string that begins with ESC ]."""

    text: str


Token = str | Csi | Escape | Osc


class Scanner:
    """Splits output into tokens, holding an unfinished sequence until its end arrives."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._opener: str | None = None  # what followed ESC, while a sequence is unfinished
        self._body = ""

    def scan(self, data: bytes) -> Iterator[Token]:
        text = self._decoder.decode(data).replace("\x7f", "")
        if not text.isascii():
            text = _C1.sub("", text)
        at = 0
        while at < len(text):
            if self._opener in _STRING_OPENERS:
                at = yield from self._string(text, at)
            elif self._opener is not None:
                at = yield from self._sequence(text, at)
            elif found := _NEEDS_DECISION.search(text, at):
                if found.start() > at:
                    yield text[at : found.start()]
                at, self._opener, self._body = found.end(), "", ""
            else:
                yield text[at:]
                return

    def _sequence(self, text: str, at: int) -> Generator[Token, None, int]:
        opener, self._opener = self._opener, None
        found = (_CSI_REST if opener else _ESCAPE_REST).match(text, at)
        assert found  # both patterns match the empty string
        body, final = found.groups()
        if controls := _CONTROL.findall(body):
            body = _CONTROL.sub("", body)
            yield "".join(controls)
        body = self._keep(body)
        if not final:
            self._opener = opener if found.end() == len(text) else None
        elif not opener and not body and (final == "[" or final in _STRING_OPENERS):
            self._opener = final
        elif len(body) <= _LONGEST:
            if not opener:
                yield Escape(body + final)
            elif parts := _CSI_BODY.fullmatch(body):
                yield Csi(parts[1] + parts[3] + final, parts[2])
        return found.end()

    def _string(self, text: str, at: int) -> Generator[Token, None, int]:
        found = _STRING_END.search(text, at)
        end = found.start() if found else len(text)
        body = self._keep(text[at:end])
        if found:
            opener, self._opener = self._opener, None
            if opener == "]" and len(body) <= _LONGEST:
                yield Osc(body)
            end += found[0] != "\x1b"  # ESC starts a sequence of its own, usually the terminator
        return end

    def _keep(self, more: str) -> str:
        self._body = (self._body + more)[: _LONGEST + 1]
        return self._body
