"""One cloud's settings, in the form of an entry in clouds.yaml."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_SECRET = re.compile(r"(password|secret|token|passcode)$")
_ENDPOINT = re.compile(r"(url|endpoint|endpoint_override)$|^(profile|cloud)$")
_USER_INFO = re.compile(r"(?<=//)[^/?#\\]*@")


@dataclass(frozen=True)
class Entry:
    """The settings of one login, and where they came from."""

    origin: str  # such as "the entry dev in /etc/openstack/clouds.yaml"
    label: str  # such as "cloud dev"
    settings: Json = field(repr=False)
    folder: Path | None = None  # of its file

    @property
    def secrets(self) -> list[str]:
        return self._values(_SECRET)

    @property
    def endpoints(self) -> tuple[str, ...]:
        """Return all that a login may contact or send its token to, a vendor's profile too."""
        return tuple(dict.fromkeys(map(without_user, self._values(_ENDPOINT))))

    def _values(self, key_pattern: re.Pattern[str]) -> list[str]:
        return [
            str(value)
            for key, value in walk(self.settings)
            if value and key_pattern.search(key) and not isinstance(value, dict | list)
        ]


def walk(tree: object) -> Iterator[tuple[str, object]]:
    """Yield every value at any depth, with its key spelt with underscores."""
    pending = [("", tree)]
    while pending:
        key, value = pending.pop()
        yield key, value
        if isinstance(value, dict):
            pending += [(str(k).replace("-", "_"), v) for k, v in reversed(value.items())]
        elif isinstance(value, list):
            pending += [(key, item) for item in reversed(value)]


def merged(base: Json, over: Json) -> Json:
    result = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both else value
    return result


def without_user(url: str) -> str:
    return _USER_INFO.sub("", url)
