"""Redacts text and records. All text passes through it on its way into a snapshot."""

import dataclasses
import logging
import re
import threading
import typing
from collections.abc import Iterable
from enum import Enum
from functools import cache, lru_cache
from typing import Any, TypeVar

from bootmedic.core.model.safe_text import SAFE
from bootmedic.core.redaction import found, in_use
from bootmedic.core.redaction.aliases.vocabulary import is_common, is_stock
from bootmedic.core.redaction.finder import Finder, shapes_only
from bootmedic.core.redaction.masks import applied, whole_edits_for
from bootmedic.core.text import printable

T = TypeVar("T")

MASK = found.MASK.decode()
_LONGEST_TEXT = 2000
_SHORTEST_SECRET = 4
_WORD_LIKE = re.compile(r"[A-Za-z][A-Za-z._-]{0,30}\d?|\d+")

_log = logging.getLogger(__name__)


class Redactor:
    """Masks the secrets that it has learned, and any that it recognises by their shape."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._known: frozenset[str] = frozenset()
        self._words: frozenset[str] = frozenset()
        self._finder: Finder | None = None
        self._lock = threading.Lock()
        self.learn(secrets)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the secrets, for a worker process."""
        return _knowing, (self._known | self._words,)

    def learn(self, secrets: Iterable[str]) -> None:
        # Each as it is in a file, and as it is displayed.
        forms = {form for secret in secrets for form in (secret, printable(secret)) if form.strip()}
        words = set(filter(_is_ordinary, forms))
        with self._lock:
            if new := not forms <= self._known | self._words:
                self._known |= forms - words
                self._words |= words
                self._finder = None
            # A new cache, since a thread may still be about to store an answer in the old one.
            self._cached = lru_cache(maxsize=16384)(self._text)
        if new:
            in_use.register(self)
            _log.info("Learnt more values to mask")  # which makes the log look at its old lines

    @property
    def finder(self) -> Finder:
        """Return a finder for all the secrets that have been learned so far."""
        with self._lock:
            if self._finder is None:
                learned = self._known or self._words
                self._finder = Finder(self._known, self._words) if learned else shapes_only()
            return self._finder

    def text(self, text: str) -> str:
        return self._cached(text) if len(text) <= _LONGEST_TEXT else self._text(text)

    def record(self, record: T) -> T:
        """Return a copy with all its text redacted, except enums and fields typed as `Name`."""
        result: T = self._value(record, safe=False)
        return result

    def _value(self, value: Any, *, safe: bool) -> Any:
        if isinstance(value, Enum):
            return value
        if isinstance(value, str):
            return printable(value) if safe else self.text(value)
        if isinstance(value, tuple | list | frozenset):
            items = [self._value(item, safe=safe) for item in value]
            return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
        if isinstance(value, bytes | dict | set):
            raise TypeError(f"a record cannot hold {type(value).__name__}")
        if not dataclasses.is_dataclass(value) or isinstance(value, type):
            return value
        changes = {}
        for name, is_safe in _fields_of(type(value)):
            old = getattr(value, name)
            if (new := self._value(old, safe=is_safe)) != old:
                changes[name] = new
        return dataclasses.replace(value, **changes) if changes else value

    def whole(self, text: str) -> str:
        """Redact text as `text` does, but never shorten it."""
        data = printable(text).encode()
        # Everything is found before anything is masked: half a secret is no longer recognised.
        return applied(data, whole_edits_for(data, self.finder.find(data))).decode(errors="replace")

    def _text(self, text: str) -> str:
        text = self.whole(text)
        return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


@lru_cache(maxsize=1)
def _knowing(secrets: frozenset[str]) -> Redactor:
    return Redactor(secrets)


def _is_ordinary(secret: str) -> bool:
    """Return whether logs use this word anyway, so that masking it would give it away."""
    if len(secret.strip()) < _SHORTEST_SECRET:
        return True
    if not _WORD_LIKE.fullmatch(secret):
        return False
    return is_common(secret) or (is_stock(secret) and not secret.isdigit())


@cache
def _fields_of(kind: Any) -> tuple[tuple[str, bool], ...]:
    """Return each field's name, and whether its type says that it is safe."""
    hints = typing.get_type_hints(kind, include_extras=True)
    return tuple((field.name, _is_safe(hints[field.name])) for field in dataclasses.fields(kind))


def _is_safe(hint: Any) -> bool:
    return hint is SAFE or any(map(_is_safe, typing.get_args(hint)))
