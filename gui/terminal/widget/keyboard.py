"""Decides whether a key press is for the host, the terminal itself, or the window."""

import sys
from enum import Enum, auto

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from bootmedic.core.terminal.keys import KEY_NAMES, Key, Text

_K, _M = Qt.Key, Qt.KeyboardModifier


class Command(Enum):
    """Something that a key asks of the terminal itself."""

    COPY = auto()
    PASTE = auto()
    FIND = auto()
    ZOOM_IN = auto()
    ZOOM_OUT = auto()
    ZOOM_RESET = auto()
    PAGE_UP = auto()
    PAGE_DOWN = auto()
    OLDEST = auto()
    NEWEST = auto()


_NAMES: dict[int, str] = {
    **{_K[f"Key_{name}"]: name for name in KEY_NAMES - {"Begin"}},
    _K.Key_Return: "Enter",
    _K.Key_Backtab: "Tab",
    _K.Key_Clear: "Begin",  # the keypad's 5 without Num Lock
}
_LETTERS = {"C": Command.COPY, "V": Command.PASTE, "F": Command.FIND}
_ZOOMS = {
    "=": Command.ZOOM_IN,
    "+": Command.ZOOM_IN,
    "-": Command.ZOOM_OUT,
    "0": Command.ZOOM_RESET,
}
_WITH_SHIFT = {
    "Insert": Command.PASTE,
    "PageUp": Command.PAGE_UP,
    "PageDown": Command.PAGE_DOWN,
    "Home": Command.OLDEST,
    "End": Command.NEWEST,
}
_ARROWS = ("Up", "Down", "Left", "Right")


def control_key(platform: str = sys.platform) -> Qt.KeyboardModifier:
    """Return the key marked Ctrl. On macOS, Qt calls it Meta, and calls Cmd Control."""
    return _M.MetaModifier if platform == "darwin" else _M.ControlModifier


def shortcut_text(command: Command) -> str:
    letter = next(letter for letter, each in _LETTERS.items() if each is command)
    return f"⌘{letter}" if sys.platform == "darwin" else f"Ctrl+Shift+{letter}"


def interpret(event: QKeyEvent, platform: str = sys.platform) -> Key | Text | Command | None:
    """Return what a key press means, or None to leave it to the window."""
    held, text, mac = event.modifiers(), event.text(), platform == "darwin"
    shift = bool(held & _M.ShiftModifier) or event.key() == _K.Key_Backtab
    alt, ctrl = bool(held & _M.AltModifier), bool(held & control_key(platform))
    name = _name(event)
    printable = bool(text) and text >= " " and text != "\x7f" and event.key() not in _NAMES
    if held & (_M.ControlModifier if mac else _M.MetaModifier):  # Cmd, or the Windows key
        letters = {} if shift else _LETTERS
        return (letters | _ZOOMS).get(name) if mac and not (alt or ctrl) else None
    # Windows reports AltGr as Ctrl+Alt, and on macOS Option composes characters.
    composed = (platform == "win32" and ctrl and alt) or (mac and not ctrl)
    if printable and (composed or not (ctrl or alt)):
        return Text(text)
    if ctrl and not alt:
        if name == "Tab":
            return None
        if not mac:
            if shift and name in _LETTERS:
                return _LETTERS[name]
            if name in _ZOOMS:
                return _ZOOMS[name]
            if _is_the_windows(name, shift):
                return None
    if shift and not (ctrl or alt) and name in _WITH_SHIFT:
        return _WITH_SHIFT[name]
    if name in KEY_NAMES:
        return Key(name, shift, alt, ctrl)
    if name and (ctrl or alt):
        char = text if printable and len(text) == 1 else name if shift else name.lower()
        return Key(char, shift, alt, ctrl)
    return None


def _name(event: QKeyEvent) -> str:
    code, text = event.key(), event.text()
    if code in _NAMES:
        return _NAMES[code]
    if code > 0x7E and len(text) == 1 and text < " ":  # Ctrl+letter on a layout that is not Latin
        return chr(ord(text) + 64)
    return chr(code) if 0x20 <= code <= sys.maxunicode else ""


def _is_the_windows(name: str, shift: bool) -> bool:
    """Return whether this key, pressed with Ctrl, is a shortcut of the window."""
    if name in ("PageUp", "PageDown") or (len(name) == 1 and "1" <= name <= "9"):
        return True
    return shift and (name in _ARROWS or (len(name) == 1 and name.isalpha()))
