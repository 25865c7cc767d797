"""Pieces of patterns. Text is matched as Latin-1, one character to a byte, and in any case."""

import json
import re
from collections.abc import Iterable

FLAGS = re.ASCII | re.IGNORECASE
# The letters of an escape belong to no word.
ESCAPE = r"\\\\|\\u[0-9a-f]{4}|\\x[0-9a-f]{2}|(?-i:\\[nrtbf])|%(?:25)?[0-9a-f]{2}|\[[0-9;]{1,12}m"
AFTER_ESCAPE = (
    r"(?<=\\[nrtbf])|(?<=%[0-9a-f]{2})|(?<=\\u[0-9a-f]{4})|(?<=\\x[0-9a-f]{2})|(?<=[\[;][0-9]m)"
    r"|(?<=[\[;][0-9]{2}m)|(?<=%25[0-9a-f]{2})"
)
START = f"(?:(?<![a-z0-9])|{AFTER_ESCAPE})"
END = "(?![a-z0-9])"
ASSIGNED = r"""[\\"' ]{0,4}[:=][\\"' ]{0,4}"""

_NOTHING = r"[^\x00-\xff]"
_ALSO = {" ": ("+", "_", "-"), "/": ("\\/",), "\\": ("\\\\", "/"), ".": ("\\.", "\\\\.")}


def either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns) or _NOTHING})"


def any_spelling(values: Iterable[str]) -> str:
    """Build an `re` and RE2 pattern for the values, plain or escaped for JSON, URL or systemd."""
    longest_first = sorted(values, key=lambda value: (-len(value), value))
    # Turkish İ is the one letter whose lower case is two characters.
    return either("".join(map(_character, v.replace("i\u0307", "İ"))) for v in longest_first)


def _character(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    forms = set(_ALSO.get(character, ()))
    for case in {character.lower(), character.upper(), character.title()}:
        raw = case.encode(errors="replace")
        escaped = f"\\u{ord(case):04x}" if len(raw) == 1 else json.dumps(case)[1:-1]
        forms |= {case, escaped, escaped.replace("\\", "\\\\")}
        forms |= {"".join(f"{mark}{byte:02x}" for byte in raw) for mark in ("%", "\\x")}
    encoded = sorted((form.encode(errors="replace") for form in forms), key=lambda f: (-len(f), f))
    return either("".join(f"\\x{byte:02x}" for byte in form) for form in encoded)
