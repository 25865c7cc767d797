"""Redacts files of any size, a window at a time."""

import re
from collections.abc import Callable, Iterable, Iterator

from bootmedic.core.model.bundle import Redaction
from bootmedic.core.redaction.base64_blobs import rest_of_blob
from bootmedic.core.redaction.content import Uninspectable, as_text, check_is_text
from bootmedic.core.redaction.finder import Finder
from bootmedic.core.redaction.found import LONGEST, MASK, Found, Span, line_end
from bootmedic.core.redaction.masks import JSON_TOKENS, Edit, applied, edits_for
from bootmedic.core.redaction.redactor import Redactor

__all__ = ["BLOCK", "CONTEXT", "StreamRedactor", "Uninspectable"]

BLOCK = 2 << 20
# What starts this close to a window's end is judged in the next one, when all of it can be seen.
CONTEXT = LONGEST + (8 << 10)
_EDGE = 1 << 10
_MOST_ROUNDS = 16


class StreamRedactor:
    """Redacts streams of bytes. It keeps nothing between calls, so threads can share it."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor

    def clean(
        self, chunks: Iterable[bytes], note: Callable[[Redaction], object]
    ) -> Iterator[bytes]:
        """Yield the redacted text in whole lines, unless one is longer than a block.

        Raises Uninspectable, possibly after some of the text.
        """
        window = _Window(self._redactor, note)
        pending, size = [], 0
        for chunk in as_text(chunks):
            pending.append(chunk)
            size += len(chunk)
            if size >= BLOCK:
                if text := window.advance(pending, last=False):
                    yield text
                pending, size = [], 0
        if text := window.advance(pending, last=True):
            yield text

    def excerpt(self, data: bytes) -> bytes:
        """Redact part of a file, line for line. Within CONTEXT of a cut, a secret may be missed."""
        try:
            return _Window(self._redactor, lambda _: None).whole(data.replace(b"\0", b""))
        except Uninspectable:
            return re.sub(rb"[^\n]+", MASK, data)

    def leaks(self, chunks: Iterable[bytes]) -> Iterator[Redaction]:
        """Yield what `clean` would mask. Content that it would refuse counts as a leak."""
        notes: list[Redaction] = []
        try:
            for _ in self.clean(chunks, notes.append):
                yield from notes
                notes.clear()
        except Uninspectable:
            notes.append(Redaction(1, "content that cannot be inspected"))
        yield from notes


class _Window:
    def __init__(self, redactor: Redactor, note: Callable[[Redaction], object]) -> None:
        self._redactor, self._note = redactor, note
        self._data = b""
        self._first_line = 1
        self._horizon = 0  # secrets that start before it are masked now
        self._blob_goes_on = False  # from the horizon, and past the window's end

    def advance(self, chunks: list[bytes], *, last: bool) -> bytes:
        """Take more text, and return as much as no later text can affect."""
        self._data = b"".join([self._data, *chunks])
        check_is_text(self._data)
        carried_over = [rest_of_blob(self._data, self._horizon)] if self._blob_goes_on else []
        self._horizon = len(self._data) - (0 if last else CONTEXT)
        self._blob_goes_on = False
        shrunk = self._mask(self._redactor.finder, carried_over, last=last)
        # Once a blob is gone, what stood before it is near enough to be judged by what follows.
        cut = len(self._data) if last else self._cut(self._horizon - shrunk * LONGEST)
        settled, self._data = self._data[:cut], self._data[cut:]
        self._horizon -= cut
        self._first_line += settled.count(b"\n")
        return settled

    def whole(self, data: bytes) -> bytes:
        """Redact text of which no more follows, whatever bytes are in it."""
        self._data, self._horizon = data, len(data)
        self._mask(self._redactor.finder, [], last=True)
        return self._data

    def _mask(self, finder: Finder, found: list[Found], *, last: bool) -> bool:
        """Mask repeatedly until nothing new is found. Return whether the text shrank much."""
        within: list[Span] | None = None
        shrunk = False
        may_wait = not last and not found  # the rest of a blob cannot wait for the next window
        for _ in range(_MOST_ROUNDS):
            unfinished: list[int] = []
            found = [*found, *finder.find(self._data, within, unfinished.append)]
            if may_wait:
                self._horizon, may_wait = min([self._horizon, *unfinished]), False
            edits = self._due(found, last=last)
            if not edits:
                return shrunk
            self._take_notes(edits)
            before = len(self._data)
            within, found = self._apply(edits), []
            if before - len(self._data) > LONGEST // 8:
                within, shrunk = None, True
        raise Uninspectable("masking one secret in it keeps uncovering another")

    def _due(self, found: list[Found], *, last: bool) -> list[Edit]:
        horizon, due = self._horizon, []
        for secret in found:
            if secret.start >= horizon:
                continue
            if not last and not secret.one_value and secret.end > len(self._data) - _EDGE:
                # Enough is left for the next window to know the rest by.
                parts = secret.parts or ((secret.start, secret.end),)
                self._horizon = next(max(start, horizon) for start, end in parts if end > horizon)
                self._blob_goes_on = True
                kept = tuple((start, min(end, horizon)) for start, end in parts if start < horizon)
                secret = secret._replace(end=horizon, parts=kept)
            due.append(secret)
        return edits_for(self._data, due)

    def _take_notes(self, edits: list[Edit]) -> None:
        line, position, noted_until = self._first_line, 0, 0
        for edit in edits:
            if edit.start >= noted_until:
                line += self._data.count(b"\n", position, edit.start)
                position, noted_until = edit.start, edit.secret.end
                self._note(Redaction(line, edit.secret.kind))

    def _apply(self, edits: list[Edit]) -> list[Span]:
        """Apply the edits, and return the spans of the lines that changed."""
        data = self._data = applied(self._data, edits)
        changed: list[Span] = []
        shift, horizon = 0, self._horizon
        for edit in edits:
            start = edit.start + shift
            shift += len(edit.mask) - (edit.end - edit.start)
            if edit.start < horizon:
                self._horizon = max(horizon, edit.end) + shift
            if not changed or start >= changed[-1][1]:
                changed.append((data.rfind(b"\n", 0, start) + 1, line_end(data, start)))
        return changed

    def _cut(self, limit: int) -> int:
        """Choose a cut at a line's end; in an endless line, between JSON tokens or words."""
        data, limit = self._data, max(limit, 0)
        line = data.rfind(b"\n", 0, limit) + 1
        if limit - line < BLOCK:
            return line
        tokens = JSON_TOKENS.match(data, line, limit - _EDGE)
        if tokens and limit - tokens.end() < BLOCK:
            return tokens.end()
        return data.rfind(b" ", limit - 2 * _EDGE, limit - _EDGE) + 1 or limit - _EDGE
