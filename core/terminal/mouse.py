"""Mouse reports, as xterm sends them."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from bootmedic.core.terminal.modes import Modes, Tracking

_LEGACY_LIMIT = 223  # one byte, less the offset of 32


class Button(IntEnum):
    LEFT = 0
    MIDDLE = 1
    RIGHT = 2
    NONE = 3
    WHEEL_UP = 64
    WHEEL_DOWN = 65


class Action(Enum):
    PRESS = auto()
    RELEASE = auto()
    MOVE = auto()


@dataclass(frozen=True)
class Mouse:
    action: Action
    button: Button
    column: int
    row: int
    alt: bool = False
    ctrl: bool = False


def report(mouse: Mouse, modes: Modes) -> bytes:
    """Encode a mouse event, unless the host did not ask for it or it cannot be encoded."""
    moved, released = mouse.action is Action.MOVE, mouse.action is Action.RELEASE
    needed = Tracking.CLICKS
    if moved:
        needed = Tracking.MOTION if mouse.button is Button.NONE else Tracking.DRAGS
    if modes.tracking < needed:
        return b""
    flags = 8 * mouse.alt + 16 * mouse.ctrl + 32 * moved
    x, y = mouse.column + 1, mouse.row + 1
    if modes.sgr_mouse:
        return f"\x1b[<{mouse.button + flags};{x};{y}{'m' if released else 'M'}".encode()
    if max(x, y) > _LEGACY_LIMIT:
        return b""
    button = Button.NONE if released else mouse.button
    return b"\x1b[M" + bytes(32 + value for value in (button + flags, x, y))
