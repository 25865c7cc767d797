"""Represents what the user typed, and encodes it as xterm does."""

import re
from dataclasses import dataclass, field

from bootmedic.core.terminal.modes import Modes


@dataclass(frozen=True)
class Key:
    name: str = field(repr=False)  # what is typed may be a password
    """One character, or a name such as "Up", "F5" or "Enter"."""
    shift: bool = False
    alt: bool = False
    ctrl: bool = False


@dataclass(frozen=True)
class Text:
    text: str = field(repr=False)


@dataclass(frozen=True)
class Paste:
    text: str = field(repr=False)


Typed = Key | Text | Paste

_CURSOR = {"Up": "A", "Down": "B", "Right": "C", "Left": "D", "Begin": "E", "End": "F", "Home": "H"}
_FIRST_FUNCTION = {"F1": "P", "F2": "Q", "F3": "R", "F4": "S"}
_NUMBERED = {"Insert": 2, "Delete": 3, "PageUp": 5, "PageDown": 6} | {
    f"F{number}": code
    for number, code in enumerate(
        (15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34), 5
    )
}
_PLAIN = {"Enter": "\r", "Tab": "\t", "Escape": "\x1b", "Backspace": "\x7f"}
_WITH_CTRL = {
    "Backspace": "\b",
    **dict(zip(" 2345678/?~", "\0\0\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x7f\x1e", strict=True)),
    **{char: chr(code) for code in range(32) for char in (chr(64 + code), chr(64 + code).lower())},
}
KEY_NAMES = frozenset({*_CURSOR, *_FIRST_FUNCTION, *_NUMBERED, *_PLAIN})

_PASTE_MARKER = re.compile(r"(?:\x1b\[|\x9b)20[01]~")
# Besides controls: the marks that reorder text, so that it would not read as it runs.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NEWLINE = re.compile(r"\r\n?|[\u2028\u2029]")


def encode(typed: Typed, modes: Modes) -> bytes:
    if isinstance(typed, Key):
        text = _key(typed, modes)
    elif isinstance(typed, Text):
        text = typed.text
    else:
        text = safe_to_paste(typed.text).replace("\n", "\r")
        if modes.bracketed_paste:
            text = f"\x1b[200~{text}\x1b[201~"
    return text.encode(errors="replace")


def safe_to_paste(text: str) -> str:
    """Keep only text, tabs and newlines, so that nothing can end a bracketed paste early."""
    return _UNSAFE.sub("", _NEWLINE.sub("\n", _PASTE_MARKER.sub("", text)))


def one_line(command: str) -> str:
    """Remove the newlines and tabs that would make a shell run or complete the command."""
    return re.sub(r"[\n\t]", " ", safe_to_paste(command).replace("\\\n", "").strip("\n"))


def _key(key: Key, modes: Modes) -> str:
    modifiers = 1 + key.shift + 2 * key.alt + 4 * key.ctrl
    if final := _CURSOR.get(key.name) or _FIRST_FUNCTION.get(key.name):
        if modifiers > 1:
            return f"\x1b[1;{modifiers}{final}"
        shifted = modes.application_cursor or key.name in _FIRST_FUNCTION
        return f"\x1b{'O' if shifted else '['}{final}"
    if number := _NUMBERED.get(key.name):
        return f"\x1b[{number};{modifiers}~" if modifiers > 1 else f"\x1b[{number}~"
    text = "\x1b[Z" if key.name == "Tab" and key.shift else _PLAIN.get(key.name, key.name)
    if key.ctrl:
        text = _WITH_CTRL.get(key.name, text)
    return f"\x1b{text}" if key.alt else text
