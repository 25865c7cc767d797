"""Finds the secrets in bytes: one quick pass picks lines, and the detectors then scan those."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import re2  # type: ignore[import-untyped]

from bootmedic.core.redaction.base64_blobs import base64_detector
from bootmedic.core.redaction.command_lines import COMMAND_LINES
from bootmedic.core.redaction.escapes import ESCAPES
from bootmedic.core.redaction.found import (
    Found,
    Place,
    Span,
    TooCostly,
    Trigger,
    line_end,
    re2_options,
)
from bootmedic.core.redaction.hex_and_base32 import HEX_DUMPS, base32_detector, hex_detector
from bootmedic.core.redaction.learned import escaped_spellings, learned_detector, spellings
from bootmedic.core.redaction.masks import exposed
from bootmedic.core.redaction.named_values import named_value_detector
from bootmedic.core.redaction.objects import OBJECTS
from bootmedic.core.redaction.packed import NUMBER_LISTS, PACKED
from bootmedic.core.redaction.private_keys import BINARY_KEYS, PRIVATE_KEYS
from bootmedic.core.redaction.shapes import SHAPES
from bootmedic.core.redaction.split_secrets import split_detector
from bootmedic.core.redaction.wrapped_lines import WRAPPED_LINES

_DEEPEST = 12
_TRIGGER_OVERHANG = 256
# What an encoded stretch may cost, in bytes of decoded text: so much, and so much a byte.
_BUDGET, _BUDGET_PER_BYTE = 64 << 10, 64
_COST_OF_A_SCAN = 16


@dataclass
class _Budget:
    left: int


class Finder:
    """Runs every detector, on any thread. `words` are secret only when used as credentials."""

    def __init__(self, secrets: frozenset[str], words: frozenset[str] = frozenset()) -> None:
        known = {spelling for secret in secrets for spelling in spellings(secret)}
        known |= {spelling for secret in secrets for spelling in escaped_spellings(secret)}
        self._detectors = (
            PRIVATE_KEYS,
            *SHAPES,
            named_value_detector(frozenset(word.encode(errors="replace") for word in words)),
            *COMMAND_LINES,
            learned_detector(known),
            split_detector(secrets),
            *OBJECTS,
            *ESCAPES,
            base64_detector(known),
            hex_detector(known),
            base32_detector(known),
            HEX_DUMPS,
            NUMBER_LISTS,
            PACKED,
            BINARY_KEYS,
            WRAPPED_LINES,
        )
        self._any = Trigger(b"|".join(b"(?:%s)" % each.trigger for each in self._detectors))
        self._which = re2.Set.SearchSet(re2_options())
        for detector in self._detectors:
            self._which.Add(b"|".join(filter(None, (detector.trigger, detector.weak_trigger))))
        self._which.Compile()

    def find(
        self,
        data: bytes,
        within: Iterable[Span] | None = None,
        unfinished: Callable[[int], None] = lambda _: None,
    ) -> list[Found]:
        """Return the secrets, which may overlap. `within` limits where the search starts.

        `unfinished` is told the start of anything that only more text would let it judge.
        """
        return self._find(data, [(0, len(data))] if within is None else within, 0, None, unfinished)

    def _find(
        self,
        data: bytes,
        within: Iterable[Span],
        depth: int,
        budget: _Budget | None,
        unfinished: Callable[[int], None] = lambda _: None,
    ) -> list[Found]:
        found: list[Found] = []
        done = [0] * len(self._detectors)
        scan_decoded = partial(self._scan_decoded, depth + 1, budget)
        for start, end, reach in self._candidates(data, within):
            for index in sorted(self._which.Match(data[start:reach]) or ()):
                if done[index] < end:
                    place = Place(data, max(start, done[index]), end, scan_decoded, unfinished)
                    secrets, done[index] = self._detectors[index].scan(place)
                    found += secrets
        return exposed(data, found) if found else found

    def _scan_decoded(self, depth: int, budget: _Budget | None, decoded: bytes) -> list[Found]:
        budget = budget or _Budget(_BUDGET + _BUDGET_PER_BYTE * len(decoded))
        budget.left -= len(decoded) + _COST_OF_A_SCAN
        if depth > _DEEPEST or budget.left < 0:
            raise TooCostly
        return self._find(decoded, [(0, len(decoded))], depth, budget)

    def _candidates(self, data: bytes, within: Iterable[Span]) -> Iterator[tuple[int, int, int]]:
        """Yield each line in which a trigger starts, and how far the triggers in it may run."""
        for position, stop in within:
            while hit := self._any.first(data, position, stop):
                start = data.rfind(b"\n", 0, hit[0]) + 1
                position = line_end(data, hit[0])
                yield start, position, max(hit[1], position + _TRIGGER_OVERHANG)


@cache
def shapes_only() -> Finder:
    """Return the finder that knows no value, only what secrets look like."""
    return Finder(frozenset())
