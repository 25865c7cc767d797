"""Finds the secrets whose values are known."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from bootmedic.core.redaction.found import Detector, Found, Outcome, Place, Trigger, any_literal

_NEEDLE = 12  # of each spelling, only this much goes into the automaton
_LONGEST_WORD = 11
_JOINED_BEFORE, _JOINED_AFTER = re.compile(rb"\w[.-]\Z"), re.compile(rb"[.-]\w")


def spellings(secret: str) -> set[bytes]:
    """Return the plain, form-encoded and JSON-escaped forms that no other trigger notices."""
    forms = {secret, secret.replace(" ", "+")}
    for _ in range(3):
        forms |= {json.dumps(form, ensure_ascii=False)[1:-1] for form in forms}
    return {form.encode(errors="replace") for form in forms}


def escaped_spellings(secret: str) -> set[bytes]:
    forms = {json.dumps(secret)[1:-1]}
    for safe in ("", "/"):
        forms |= {way(secret, safe, errors="replace") for way in (quote, quote_plus)}
    return {form.encode() for form in forms}


def learned_detector(known: Iterable[bytes]) -> Detector:
    by_needle: dict[bytes, list[bytes]] = defaultdict(list)
    for spelling in known:
        by_needle[spelling[:_NEEDLE]].append(spelling)
    lengths = {len(needle) for needle in by_needle}
    trigger = Trigger(any_literal(set(by_needle)))

    def scan(place: Place) -> Outcome:
        found = [
            Found(start, start + len(spelling), "known secret")
            for start in trigger.starts(place.data, place.start, place.end + _NEEDLE)
            for length in lengths
            for spelling in by_needle.get(place.data[start : start + length], ())
            if place.data.startswith(spelling, start) and not _is_in_a_name(place, spelling, start)
        ]
        return found, place.end

    return Detector(trigger.pattern, scan)


def _is_in_a_name(place: Place, secret: bytes, start: int) -> bool:
    """Return whether a word is part of a name, where a mask would only give the word away."""
    if len(secret) > _LONGEST_WORD or not (secret.isalpha() and secret[1:].islower()):
        return False
    before = _JOINED_BEFORE.search(place.data, max(start - 2, 0), start)
    return bool(before or _JOINED_AFTER.match(place.data, start + len(secret)))
