"""Shortens a long message to its beginning, what it was quoted for, and its innermost reason."""

import re

from bootmedic.core.model.reasons import reason_span

LONGEST = 700

_BEGINNING, _BEFORE, _AFTER = 110, 90, 220
_ASSETS = re.compile(r'(?:failed to fetch dependency of "[^"]*": )+')
_DIGEST = re.compile(r"(?<=sha256:[0-9a-f]{12})[0-9a-f]{52}")


def compacted(message: str) -> str:
    """Drop chains of assets and the ends of digests from a message that is too long."""
    if len(message) <= LONGEST:
        return message
    return _DIGEST.sub("…", _ASSETS.sub("… ", message))


def shortened(message: str, match: tuple[int, int] | None) -> str:
    if len(message) <= LONGEST:
        return message
    start, end = reason_span(message)
    spans = [(0, _BEGINNING), (start - _BEFORE, min(end, start + _AFTER + _BEFORE))]
    if match:
        spans.append((match[0] - _BEFORE, min(match[1], match[0] + _AFTER) + _AFTER))
    kept, position = "", 0
    for start, end in sorted(spans):
        start, end = _between_words(message, start), _between_words(message, end)
        if start > position + 20:
            kept, position = f"{kept} …", start
        if end > position:
            kept, position = kept + message[position:end], end
    return kept + (" …" if position < len(message) else "")


def _between_words(text: str, position: int) -> int:
    if not 0 < position < len(text):
        return min(max(position, 0), len(text))
    space = text.find(" ", position, position + 30)
    return space if space >= 0 else position
