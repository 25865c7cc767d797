"""Applies aliases to streams, text and records."""

import dataclasses
import random
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from itertools import chain
from typing import Any, TypeVar

from bootmedic.core.redaction.aliases.addresses import AddressAliaser
from bootmedic.core.redaction.aliases.alias_map import AliasMap
from bootmedic.core.redaction.aliases.catalogue import Catalogue
from bootmedic.core.redaction.aliases.encodings import Encodings
from bootmedic.core.redaction.aliases.identifiers import Identifiers
from bootmedic.core.redaction.aliases.leaks import LeakScanner
from bootmedic.core.redaction.aliases.names import NameAliaser
from bootmedic.core.redaction.aliases.scanning import Scanner
from bootmedic.core.redaction.aliases.split_names import SplitNames

T = TypeVar("T")

# Diagnoses compare these with constants, so they change only if they hold a telling name.
_KEYWORD_FIELDS = frozenset(
    {"platform", "platforms", "version", "type", "status", "protocol", "health", "label"}
    | {"rule", "consequence_of", "fixes", "patterns", "unless", "cleared_by", "purpose"}
    | {"Finding.id", "LogRule.id", "algorithm", "methods", "since", "until"}
)
_FIELDS_OF = {"cluster": ("Cluster.name",), "user": ("Attempt.user", "Login.user")}


class Aliases:
    """Replaces real values by aliases, on any thread. `known` continues an earlier `mapping()`."""

    def __init__(
        self,
        identifiers: Identifiers,
        known: Mapping[str, str] | None = None,
        *,
        seed: int | None = None,
    ) -> None:
        rng = random.SystemRandom() if seed is None else random.Random(seed)
        self._catalogue = catalogue = Catalogue(identifiers)
        self._alias_map = alias_map = AliasMap(catalogue.reals, known or {}, rng)
        addresses = AddressAliaser(identifiers.addresses, catalogue.kinds, alias_map, rng)
        self._names = names = NameAliaser(catalogue, alias_map, addresses.shapes)
        triggers = [*addresses.triggers, *names.triggers]
        self._scanner = Scanner(triggers, names.rewrite, catalogue.kinds)
        self._leaks = LeakScanner(catalogue, addresses.known, alias_map)
        self._encodings = Encodings([*catalogue.kinds, *addresses.known])
        self._split_names = SplitNames([*catalogue.kinds, *addresses.known], catalogue.fragments)

    @property
    def refused_words(self) -> tuple[str, ...]:
        """Return the user's words that stay, because JSON or the bundle's layout needs them."""
        return tuple(self._catalogue.refused)

    def clean(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Apply aliases to blocks of whole lines, once only: an address's alias is an address."""
        return map(self._clean, self._split_names.rejoined_blocks(blocks))

    def text(self, text: str) -> str:
        return self._clean(self._split_names.rejoined(_encoded(text))).decode(
            errors="surrogatepass"
        )

    def record(self, record: T) -> T:
        """Return a copy of a record, or tuple of records, with its strings aliased."""
        result: T = self._value(record, "", "")
        return result

    def leaks(self, blocks: Iterable[bytes]) -> Iterator[str]:
        """Yield, once each, the kinds of known real value that the blocks still contain."""
        seen = set()
        rejoined = self._split_names.rejoined_blocks(blocks)
        for layer in chain.from_iterable(map(self._encodings.layers, rejoined)):
            for kind in self._leaks.kinds_in(layer):
                if kind not in seen:
                    seen.add(kind)
                    yield kind

    def mapping(self) -> dict[str, str]:
        """Return the aliases by real value, in lower case. More are added as text is cleaned."""
        return dict(sorted(self._alias_map.mapping().items()))

    def _clean(self, block: bytes) -> bytes:
        return self._encodings.clean(
            block, self._scanner.clean, lambda text: any(self._leaks.kinds_in(text))
        )

    def _value(self, value: Any, owner: str, field: str) -> Any:
        if isinstance(value, str) and not isinstance(value, Enum):
            return self._string(value, owner, field)
        if isinstance(value, tuple):
            return tuple(self._value(item, owner, field) for item in value)
        if not dataclasses.is_dataclass(value) or isinstance(value, type):
            return value
        names = (each.name for each in dataclasses.fields(value) if each.init)
        kind = type(value).__name__
        return dataclasses.replace(
            value, **{name: self._value(getattr(value, name), kind, name) for name in names}
        )

    def _string(self, text: str, owner: str, field: str) -> str:
        place = f"{owner}.{field}"
        if field in _KEYWORD_FIELDS or place in _KEYWORD_FIELDS:
            return self.text(text) if any(self.leaks([_encoded(text)])) else text
        if (kind := self._catalogue.common.get(text.lower())) and place in _FIELDS_OF[kind]:
            return self._names.alias(text.lower())
        return self.text(text)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
