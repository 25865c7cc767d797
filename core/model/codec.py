"""Turns records into JSON values and back. A missing field takes its default."""

import dataclasses
import re
import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, field
from datetime import UTC, datetime
from enum import Enum
from functools import cache
from typing import Any, NamedTuple, TypeVar

from bootmedic.core.errors import UnusableInput

T = TypeVar("T")

NOT_STORED = {"stored": False}  # the metadata of a field that is neither written nor read
_LARGEST_NUMBER = 2**64
_LONGEST_NAME = 40
_MOST_NAMED = 8
_hints = cache(typing.get_type_hints)


class MalformedRecord(UnusableInput):
    """A stored value has another shape. It names the field, never the value: that may be secret."""


class _UnknownValue(MalformedRecord):
    """An enum has no such member, as when a newer version wrote it."""


class Salvaged(NamedTuple, typing.Generic[T]):
    """What could be read of a record, and a phrase for each part that could not."""

    record: T
    losses: list[str]


def encode(value: Any) -> Any:
    """Return a record, or a value that a record holds, as a JSON value."""
    kind: Any = type(value)
    if dataclasses.is_dataclass(value):
        return {f.name: encode(getattr(value, f.name)) for f in _stored_fields(kind)}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return value.value if isinstance(value, Enum) else value


def decode(kind: type[T], value: Any) -> T:
    """Read a whole record, ignoring unknown fields. Raises MalformedRecord."""
    return typing.cast(T, _Reader(strict=True).read(kind, value, kind.__name__, in_entry=True))


def salvage(
    kind: type[T], value: Any, stand_ins: Mapping[Any, Any] = {}, *, whole: bool = False
) -> Salvaged[T]:
    """Read what can be read. Raises MalformedRecord if that is nothing.

    An unknown field or enum value costs only itself. Other damage costs the entry of a list that
    it is in, since half an entry could mean something else; outside a list it costs its field.
    With `whole`, the record counts as one entry. `stand_ins` holds, by type or by field name,
    what takes the place of a lost value before the field's default does.
    """
    reader = _Reader(stand_ins)
    return Salvaged(reader.read(kind, value, "", in_entry=whole), reader.losses)


def describe_losses(losses: Iterable[str]) -> str:
    """List the losses. One that recurs in many entries is named once."""
    alike: dict[str, list[str]] = {}
    for loss in losses:
        alike.setdefault(re.sub(r"\d+", "", loss), []).append(loss)
    named = [
        f"{first} (and {len(more)} alike)" if more else first for first, *more in alike.values()
    ]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = [f"and {len(named) - _MOST_NAMED} more"]
    return "; ".join(named)


def rewritten(stored: Any, old: Any, new: Any, kind: Any) -> Any:
    """Encode `new`, and keep what was not understood when `stored` was salvaged as `old`."""
    if new == old:
        return stored
    if isinstance(stored, dict) and dataclasses.is_dataclass(new) and type(old) is type(new):
        hints = typing.get_type_hints(type(new))
        return stored | {
            name: rewritten(stored[name], getattr(old, name), getattr(new, name), hints[name])
            if name in stored
            else value
            for name, value in encode(new).items()
        }
    if typing.get_origin(kind) is not tuple:
        return encode(new)
    as_stored, unread = {}, []
    for item in stored if isinstance(stored, list) else filter(None, [stored]):
        try:
            as_stored[salvage(typing.get_args(kind)[0], item, whole=True).record] = item
        except MalformedRecord:
            unread.append(item)
    return [*(as_stored.get(item, encode(item)) for item in new), *unread]


@cache
def _stored_fields(kind: Any) -> list[dataclasses.Field[Any]]:
    return [each for each in dataclasses.fields(kind) if each.metadata != NOT_STORED]


@dataclass
class _Reader:
    stand_ins: Mapping[Any, Any] = field(default_factory=dict)
    strict: bool = False
    losses: list[str] = field(default_factory=list)

    def read(self, kind: Any, value: Any, where: str, *, in_entry: bool) -> Any:
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if origin in (types.UnionType, typing.Union):
            return self._union(arguments, value, where, in_entry)
        if origin is tuple:
            return self._items(arguments[0], _plain(list, value, where), where, in_entry)
        if dataclasses.is_dataclass(kind):
            return self._record(kind, _plain(dict, value, where), where, in_entry)
        return _plain(kind, value, where)

    def _union(self, arms: tuple[Any, ...], value: Any, where: str, in_entry: bool) -> Any:
        """Take the arm that loses least, and of those the first that needs no conversion."""
        if value is None and types.NoneType in arms:
            return None
        readings, errors = [], []
        for arm in (arm for arm in arms if arm is not types.NoneType):
            reader = _Reader(self.stand_ins, self.strict)
            try:
                readings.append((reader.read(arm, value, where, in_entry=in_entry), reader.losses))
            except MalformedRecord as error:
                errors.append(error)
        if not readings:
            raise errors[0]
        if len(readings) > 1:
            readings.sort(key=lambda read: (len(read[1]), repr(encode(read[0])) != repr(value)))
        result, losses = readings[0]
        self.losses += losses
        return result

    def _items(self, kind: Any, stored: list[Any], where: str, in_entry: bool) -> tuple[Any, ...]:
        items = []
        for index, item in enumerate(stored):
            place, before = f"{where}[{index}]", len(self.losses)
            try:
                items.append(self.read(kind, item, place, in_entry=True))
            except MalformedRecord as error:
                only_new = isinstance(error, _UnknownValue) and dataclasses.is_dataclass(kind)
                if self.strict or (in_entry and not only_new):
                    raise
                self.losses[before:] = [f"{error.cause}, so {place} is left out"]
        return tuple(items)

    def _record(self, kind: Any, stored: dict[str, Any], where: str, in_entry: bool) -> Any:
        hints, prefix, values = _hints(kind), f"{where}." if where else "", {}
        unknown = (name for name in stored if name not in hints)
        self.losses += (f"{prefix}{name[:_LONGEST_NAME]} is an unknown field" for name in unknown)
        for each in _stored_fields(kind):
            name, hint = each.name, hints[each.name]
            has_default = each.default is not MISSING or each.default_factory is not MISSING
            try:
                if name in stored:
                    values[name] = self.read(hint, stored[name], prefix + name, in_entry=in_entry)
                elif not has_default:
                    raise MalformedRecord(f"{prefix}{name} is missing")
            except MalformedRecord as error:
                only_new = isinstance(error, _UnknownValue) and isinstance(stored[name], str)
                if self.strict or (in_entry and not only_new):
                    raise
                stand_in = self.stand_ins.get(prefix + name, self.stand_ins.get(hint, MISSING))
                if stand_in is not MISSING:
                    values[name] = stand_in
                elif types.NoneType in typing.get_args(hint):
                    values[name] = None
                elif not has_default:
                    raise
                named = isinstance(stand_in, Enum | bool)
                self.losses.append(
                    error.cause + (f", and is read as {encode(stand_in)}" if named else "")
                )
        return kind(**values)


def _plain(kind: Any, value: Any, where: str) -> Any:
    try:
        if kind is datetime:
            time = datetime.fromisoformat(value)
            # A time without a zone cannot be compared with the clock's.
            return time if time.tzinfo else time.replace(tzinfo=UTC)
        if issubclass(kind, Enum):
            return kind(value)
    except (TypeError, ValueError, OverflowError):
        if kind is not datetime and isinstance(value, str):
            raise _UnknownValue(f"{where} is not a valid {kind.__name__}") from None
    else:
        is_number = type(value) in (int, float)  # to isinstance, True is an int
        if not is_number or abs(value) < _LARGEST_NUMBER:  # nor NaN
            if type(value) is kind:
                return value
            if is_number and kind is float:
                return float(value)
    raise MalformedRecord(f"{where or 'it'} is not a valid {kind.__name__}")
