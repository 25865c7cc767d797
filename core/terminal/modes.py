"""Tracks the keyboard, mouse and cursor modes that the host has set."""

from dataclasses import dataclass
from enum import Enum, IntEnum


class Tracking(IntEnum):
    """The mouse events that the host has asked for."""

    OFF = 0
    CLICKS = 1000
    DRAGS = 1002
    MOTION = 1003


class CursorShape(Enum):
    BLOCK = "block"
    UNDERLINE = "underline"
    BAR = "bar"


_FLAGS = {
    1: "application_cursor",
    25: "cursor_visible",
    1004: "focus_reports",
    1006: "sgr_mouse",
    1007: "wheel_as_arrows",
    2004: "bracketed_paste",
}


@dataclass
class Modes:
    alternate_screen: bool = False
    application_cursor: bool = False
    bracketed_paste: bool = False
    cursor_shape: CursorShape = CursorShape.BLOCK
    cursor_visible: bool = True
    focus_reports: bool = False
    sgr_mouse: bool = False
    tracking: Tracking = Tracking.OFF
    wheel_as_arrows: bool = True

    def set_private(self, number: int, on: bool) -> None:
        if number in _FLAGS:
            setattr(self, _FLAGS[number], on)
        elif number in (Tracking.CLICKS, Tracking.DRAGS, Tracking.MOTION):
            self.tracking = Tracking(number) if on else Tracking.OFF

    def set_cursor_style(self, number: int) -> None:
        """Set the cursor's shape from a DECSCUSR number. The cursor never blinks."""
        shapes = {2: CursorShape.UNDERLINE, 3: CursorShape.BAR}
        self.cursor_shape = shapes.get((number + 1) // 2, CursorShape.BLOCK)
