"""A file's name on one computer, made safe as one name on another."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from bootmedic.core.text import printable

_UNSAFE = re.compile(r"[/\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSAFE_ON_WINDOWS = re.compile(r'[<>:"\\|?*]|[. ]\Z')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|\Z)", re.I)


@dataclass(frozen=True, slots=True)
class Naming:
    """A file system's rules for names."""

    windows: bool = False
    ignores_case: bool = False

    @classmethod
    def here(cls) -> "Naming":
        return cls(sys.platform == "win32", sys.platform in ("win32", "darwin"))

    def safe(self, name: str) -> str:
        name = _UNSAFE.sub("_", name)
        if name in ("", ".", ".."):
            return f"_{name}_"
        if self.windows:
            name = _UNSAFE_ON_WINDOWS.sub("_", name)
            return f"_{name}" if _WINDOWS_DEVICE.match(name) else name
        return name

    def claim(self, name: str, taken: set[str]) -> str:
        """Return a safe name that is not yet taken in its folder, and mark it as taken."""
        free = next(n for n in alternatives(self.safe(name)) if self._folded(n) not in taken)
        taken.add(self._folded(free))
        return free

    def _folded(self, name: str) -> str:
        return unicodedata.normalize("NFD", name).casefold() if self.ignores_case else name


def alternatives(name: str) -> Iterator[str]:
    """Yield a name and its numbered forms: "a.tar.gz", "a (2).tar.gz" and so on."""
    yield name
    stem, dot, extensions = name[1:].partition(".")
    for number in count(2):
        yield f"{name[:1]}{stem} ({number}){dot}{extensions}"


def shown(text: str) -> str:
    """Make text that holds a file's name printable on one line."""
    return printable(text.encode(errors="replace").decode()).replace("\n", "\ufffd")
