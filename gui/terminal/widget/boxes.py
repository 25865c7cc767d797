"""Draws box and block characters to the cell's own pixels, so that they meet.

Their shapes are read from their Unicode names, such as "BOX DRAWINGS DOWN LIGHT AND LEFT HEAVY".
"""

import unicodedata
from functools import cache

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QColor, QPainter, QRegion

_WEIGHTS = {"LIGHT": 1, "SINGLE": 1, "HEAVY": 2, "DOUBLE": 3}
_DOUBLE = _WEIGHTS["DOUBLE"]
_SIDES = {
    **{side: (side,) for side in ("UP", "DOWN", "LEFT", "RIGHT")},
    "VERTICAL": ("UP", "DOWN"),
    "HORIZONTAL": ("LEFT", "RIGHT"),
}
_SHADES = {"░": 64, "▒": 128, "▓": 192}
# Left, top, right and bottom, in eighths of the cell.
_BLOCKS = {
    "▀": (0, 0, 8, 4),
    "▐": (4, 0, 8, 8),
    "▔": (0, 0, 8, 1),
    "▕": (7, 0, 8, 8),
    **{char: (0, 7 - index, 8, 8) for index, char in enumerate("▁▂▃▄▅▆▇█")},
    **{char: (0, 0, 7 - index, 8) for index, char in enumerate("▉▊▋▌▍▎▏")},
    **dict.fromkeys(_SHADES, (0, 0, 8, 8)),
}
_QUADRANTS = {
    "UPPER LEFT": (0, 0, 4, 4),
    "UPPER RIGHT": (4, 0, 8, 4),
    "LOWER LEFT": (0, 4, 4, 8),
    "LOWER RIGHT": (4, 4, 8, 8),
}


def is_drawn(cell: str) -> bool:
    """Return whether `draw` handles the cell. Dashes and diagonals are left to the font."""
    return len(cell) == 1 and "─" <= cell <= "▟" and cell not in "┄┅┆┇┈┉┊┋╌╍╎╏\u2571\u2572\u2573"


def draw(painter: QPainter, char: str, size: QSize, ink: QColor) -> None:
    """Draw one character. The painter's units must be device pixels."""
    colour = QColor(ink)
    colour.setAlpha(_SHADES.get(char, 255))
    name = unicodedata.name(char)
    width, height = size.width(), size.height()
    if name.startswith("BOX"):
        shape = _lines(_arms(name), width, height)
    else:
        shape = QRegion()
        quadrants = [part for where, part in _QUADRANTS.items() if where in name]
        for left, top, right, bottom in quadrants or [_BLOCKS[char]]:
            x, y = width * left // 8, height * top // 8
            shape += QRect(x, y, max(width * right // 8 - x, 1), max(height * bottom // 8 - y, 1))
    painter.setClipRegion(shape)
    painter.fillRect(0, 0, width, height, colour)


@cache
def _arms(name: str) -> dict[str, int]:
    arms: dict[str, int] = {}
    weight = 1
    for clause in name.split(" AND "):
        words = clause.split()
        weight = next((_WEIGHTS[word] for word in words if word in _WEIGHTS), weight)
        arms |= {side: weight for word in words for side in _SIDES.get(word, ())}
    return arms


def _lines(arms: dict[str, int], width: int, height: int) -> QRegion:
    stroke = max(round(width / 9), 1)

    def band(side: str, weight: int, crossing: int) -> QRect:
        """Return the area from a side to the far edge of the band that crosses the middle."""
        upright = side in _SIDES["VERTICAL"]
        along, across = (height, width) if upright else (width, height)
        near = (along - crossing * stroke) // 2
        start, length = (
            (0, near + crossing * stroke) if side in ("UP", "LEFT") else (near, along - near)
        )
        area = QRect(start, (across - weight * stroke) // 2, length, weight * stroke)
        return QRect(area.y(), area.x(), area.height(), area.width()) if upright else area

    shape, single = QRegion(), QRegion()
    for side, weight in arms.items():
        others = _SIDES["HORIZONTAL" if side in _SIDES["VERTICAL"] else "VERTICAL"]
        area = band(side, weight, max(arms.get(other, 1) for other in others))
        if weight == _DOUBLE:
            shape += area
        else:
            single += area
    for side, weight in arms.items():
        if weight == _DOUBLE:  # a double line is a wide one with its middle taken out
            shape -= QRegion(band(side, 1, 1))
    return shape + single
