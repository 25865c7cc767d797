"""Redacts text that may be of any case, with the secrets of them all."""

from __future__ import annotations

import re
import threading
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # the window's dialogs import this module, and must not wait for RE2
    from bootmedic.core.redaction.finder import Finder


class HasFinder(Protocol):
    """A redactor, as far as this module needs it."""

    @property
    def finder(self) -> Finder: ...


_TYPED_LOGIN = re.compile(r"(?<=\w:)(?!//)\S{1,256}(?=@(?!sha256:))")  # as in me:password@host
_redactors: weakref.WeakSet[HasFinder] = weakref.WeakSet()
_lock = threading.Lock()


def register(redactor: HasFinder) -> None:
    """Count this redactor as in use, for as long as anything else refers to it."""
    with _lock:
        _redactors.add(redactor)


def redactors_in_use() -> set[HasFinder]:
    """Return every redactor that has learnt a secret."""
    with _lock:
        return set(_redactors)


def redacted(data: bytes, redactors: Iterable[HasFinder]) -> bytes:
    """Mask what any of them finds, and keep the lines."""
    from bootmedic.core.redaction.finder import shapes_only
    from bootmedic.core.redaction.masks import applied, edits_for

    # All look before any masks, since one case's secret may be a part of another's.
    finders = [redactor.finder for redactor in redactors] or [shapes_only()]
    found = [secret for finder in finders for secret in finder.find(data)]
    return applied(data, edits_for(data, found))


def redacted_text(text: str, redactors: Iterable[HasFinder]) -> str:
    """Do as `redacted` does, and take out terminal controls and a mistyped login's password."""
    from bootmedic.core.text import printable

    text = redacted(printable(text).encode(), redactors).decode(errors="replace")
    return _TYPED_LOGIN.sub("[redacted]", text)
