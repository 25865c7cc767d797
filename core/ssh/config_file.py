"""Parses ssh_config into directives, with every Include read in."""

import glob
import os
import re
import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bootmedic.core import text
from bootmedic.core.errors import reason
from bootmedic.core.model.file_warning import FileWarning

_DEEPEST_INCLUDE = 16
_MOST_WARNINGS = 20  # `Include *` may take in known_hosts
_LONGEST_WAIT = 2**31 - 1
_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DIRECTIVE = re.compile(r'"?([A-Za-z0-9]+)"?(?:\s*=\s*|\s+|$)(.*)', re.ASCII)
_WORD = re.compile(
    r"""(?:\\["'\\ ]|"(?:\\["'\\]|[^"])*+"|'(?:\\["'\\]|[^'])*+'|[^\s"'])++|(["'])""", re.ASCII
)
_PIECE = re.compile(r"""\\(["'\\ ])|"((?:\\["'\\]|[^"])*)"|'((?:\\["'\\]|[^'])*)'""")


@dataclass(frozen=True, slots=True)
class Directive:
    """One line of the file, and the files that it includes."""

    keyword: str  # lower case
    words: tuple[str, ...]
    raw: str  # ProxyCommand takes the rest of its line as it is
    where: str
    included: tuple[tuple["Directive", ...], ...] = ()


def expand_home(path: str, home: Path) -> str:
    if path == "~" or path.startswith(("~/", "~\\")):
        return str(home) + path[1:]
    return os.path.expanduser(path)  # noqa: PTH111 - Path's raises for an unknown ~user


def expand_variables(word: str) -> str:
    return re.sub(r"\$\{(\w+)\}", lambda name: os.environ.get(name[1], name[0]), word)


def note_once(warnings: list[FileWarning], warning: FileWarning) -> None:
    if len(warnings) < _MOST_WARNINGS and warning not in warnings:
        warnings.append(warning)


def read_config(
    path: Path, base: Path, home: Path, warnings: list[FileWarning], stack: tuple[str, ...] = ()
) -> tuple[Directive, ...]:
    """Read a file, skipping any bad line. `base` is where a relative Include starts."""

    def warn(detail: str) -> None:
        note_once(warnings, FileWarning(str(path), detail))

    def include(words: tuple[str, ...], number: int) -> tuple[tuple[Directive, ...], ...]:
        chain = (*stack, os.path.realpath(path))
        files = [file for word in words for file in _files(word, base, home)]
        wanted = [file for file in files if os.path.realpath(file) not in chain]
        if files and len(chain) > _DEEPEST_INCLUDE:
            warn(f"line {number} nests includes too deeply and was skipped")
            return ()
        if wanted != files:
            warn(f"line {number} includes a file in a circle")
        if not files and any("%" in word for word in words):
            warn(f"line {number} has a token in an Include, which is not supported")
        return tuple(read_config(file, base, home, warnings, chain) for file in wanted)

    try:
        content = text.decode(path.read_bytes()) if path.is_file() else ""
    except OSError as error:
        warn(f"could not be read ({reason(error)})")
        return ()
    directives = []
    for number, line in enumerate(map(str.strip, content.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        match = _DIRECTIVE.fullmatch(line)
        keyword, raw = (match[1].lower(), match[2]) if match else ("", "")
        words = _arguments(keyword, raw)
        if not words:
            warn(f"line {number} is malformed and was skipped")
        # A broken Host or Match still ends the block before it, and matches nothing.
        if words or keyword in ("host", "match"):
            included = include(words, number) if keyword == "include" else ()
            directives.append(Directive(keyword, words, raw, f"{path}, line {number}", included))
    return tuple(directives)


def _files(word: str, base: Path, home: Path) -> list[Path]:
    pattern = expand_home(expand_variables(word), Path(glob.escape(str(home))))
    try:
        names = glob.glob(str(Path(glob.escape(str(base)), pattern)))  # noqa: PTH207
    except RecursionError:  # no folder is that deep
        return []
    return [Path(name) for name in sorted(names)]


def _port(word: str) -> str | None:
    try:
        port = int(word) if re.fullmatch(r"\+?[0-9]+", word) else socket.getservbyname(word, "tcp")
    except (OSError, ValueError):
        return None
    return str(port) if 0 < port < 65536 else None


def _seconds(word: str) -> str | None:
    if not re.fullmatch(r"(?:[0-9]{1,10}+(?:[smhdw]|$))++", word.lower()):
        return word if word == "none" else None
    parts = re.findall(r"([0-9]+)(\D?)", word.lower())
    seconds = sum(int(count) * _SECONDS_IN[unit] for count, unit in parts)
    return str(seconds) if seconds <= _LONGEST_WAIT else None


def _flag(word: str) -> str | None:
    return {"yes": "yes", "true": "yes", "no": "no", "false": "no"}.get(word.lower())


def _count(word: str) -> str | None:
    return word if re.fullmatch(r"[0-9]{1,9}", word) else None


def _strictness(word: str) -> str | None:
    return {"ask": "ask", "accept-new": "no", "off": "no"}.get(word.lower()) or _flag(word)


# Each gives the one spelling of a value, or None for a bad one.
_TYPED: dict[str, Callable[[str], str | None]] = {
    "port": _port,
    "connecttimeout": _seconds,
    "identitiesonly": _flag,
    "canonicalizehostname": lambda word: "always" if word.lower() == "always" else _flag(word),
    "canonicalizemaxdots": _count,
    "requiredrsasize": _count,
    "stricthostkeychecking": _strictness,
}


def _arguments(keyword: str, raw: str) -> tuple[str, ...]:
    """Return a line's arguments, or none if it is malformed."""
    words = _words(raw)
    if not words or not words[0]:
        return ()
    if keyword not in _TYPED:
        return words
    value = _TYPED[keyword](words[0])
    return (value,) if value else ()


def _words(arguments: str) -> tuple[str, ...] | None:
    """Split a line into words, or return None if a quote is left open."""
    words = []
    for word in _WORD.finditer(arguments):
        if word[0].startswith("#"):
            break
        if word[1]:
            return None
        words.append(_PIECE.sub(_unquote, word[0]))
    return tuple(words)


def _unquote(piece: re.Match[str]) -> str:
    return piece[1] or re.sub(r"""\\(["'\\])""", r"\1", piece[2] or piece[3] or "")
