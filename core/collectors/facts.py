"""Defines the facts that collectors return, and the frozen set of all that is known."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Fact:
    """A record that was found, or has gone. It replaces the one of the same type and key."""

    kind: type
    key: Hashable
    value: object | None
    needs_redaction: bool = True
    provisional: bool = False  # it is discarded if its check ends without a final one


def found(
    value: object, key: Hashable = None, *, needs_redaction: bool = True, provisional: bool = False
) -> Fact:
    """Return the fact that `value` holds. Its text is redacted on the way in, unless told not."""
    return Fact(type(value), key, value, needs_redaction, provisional)


def gone(kind: type, key: Hashable = None) -> Fact:
    """Return the fact that a record no longer holds."""
    return Fact(kind, key, None)


@dataclass(frozen=True, eq=False)
class Facts:
    """All the records that are known at one moment, by type and key."""

    _tables: Mapping[type, Mapping[Hashable, Any]] = field(default_factory=dict)
    _derived: dict[object, tuple[list[object], Any]] = field(default_factory=dict)

    def get(self, kind: type[T], key: Hashable = None) -> T | None:
        return self._tables.get(kind, {}).get(key)

    def all(self, kind: type[T]) -> tuple[T, ...]:
        return tuple(self._tables.get(kind, {}).values())

    def derived(self, compute: Callable[["Facts"], T], *kinds: type) -> T:
        """Return `compute(self)`, which is called again only when one of those kinds changes."""
        tables: list[object] = [self._tables.get(kind) for kind in kinds]
        known = self._derived.get(compute)
        if known is None or any(a is not b for a, b in zip(known[0], tables, strict=True)):
            known = self._derived[compute] = tables, compute(self)
        result: T = known[1]
        return result

    def with_record(self, kind: type, key: Hashable, value: object | None) -> "Facts":
        """Return a copy with the record set, or without it for None; itself if that is the same."""
        if self.get(kind, key) == value:
            return self
        table = {**self._tables.get(kind, {}), key: value}
        if value is None:
            del table[key]
        return Facts({**self._tables, kind: table}, self._derived)
