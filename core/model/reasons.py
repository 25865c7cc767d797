"""Finds the innermost reason in an error chain."""

import re

_LINK = re.compile(r""": +|(?:err|error|Message|message)"?[=:] ?"|Caused by:? +| \| """)
# Links that say only that something failed, or how to ask about it.
_EMPTY = re.compile(
    r"(?i)\W*(?:exit (?:status|code) \d+|status code|request ?id|host id|with \S+,$|help|\d*\W*$"
    r"|timed out waiting for the condition|[\w-]*\d[\w-]*\W*(?:$|, (?:request|host) id))"
)
_TROUBLE = re.compile(
    r"(?i)error|fail|fatal|cannot|can't|n't |\bnot?\b|unable|denied|refus|invalid|time.{0,2}out"
    r"|unsupported|exceed|missing|must |unknown|unauthori|forbidden|unexpected|already|EOF"
)
_FIELDS = re.compile(r'" "?[\w.-]+"?=|" ?[,}]|\W*(?:status code$|with \S+,$)')
_SHORTEST = 30  # characters that can stand alone


def reason_span(message: str) -> tuple[int, int]:
    """Return the span of the chain's last error, with enough context to be readable."""
    cuts = list(_LINK.finditer(message))
    starts, ends = [0, *(c.end() for c in cuts)], [*(c.start() for c in cuts), len(message)]
    links = [(a, b) for a, b in zip(starts, ends, strict=True) if not _EMPTY.match(message, a, b)]
    if not links:
        return 0, len(message)
    troubled = [n for n, (a, b) in enumerate(links) if _TROUBLE.search(message, a, b)]
    first = troubled[-1] if troubled else len(links) - 1
    # What follows the last word of trouble is its reason, unless it is a long dump.
    last = max(
        n for n in range(first, len(links)) if n == first or links[n][1] - links[first][1] < 200
    )
    if links[last][1] - links[last][0] >= _SHORTEST:
        first = last
    while first > 0 and links[last][1] - links[first][0] < _SHORTEST:
        first -= 1
    fields = _FIELDS.search(message, links[last][0] + 1, links[last][1])
    return links[first][0], fields.start() if fields else links[last][1]


def innermost_reason(message: str) -> str:
    start, end = reason_span(message)
    if message.count('"', start, end) % 2 and message.startswith('"', end):
        end += 1  # the quote that closes it
    return message[start:end].strip(" .…")
