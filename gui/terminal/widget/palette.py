"""Defines the terminal's colours, and keeps a host's choices readable in both themes."""

from dataclasses import dataclass
from functools import cache, lru_cache

from bootmedic.core.terminal.rows import Colour, Rgb, Style
from bootmedic.gui import theme

READABLE = 4.5

# Black, red, green, yellow, blue, magenta, cyan and white; then the bright ones.
_ON_LIGHT = """1a2029 c42b2b 2f9e55 c79200 2560d0 a33cb8 1a97a8 d5d9e0
               667080 e04545 3cb868 e5b019 4a82ea bf5ad3 2bb3c4 ffffff"""
_ON_DARK = """14171c f0706a 4fbf7d e0b050 5f9bf5 c98be0 4fbcc9 cdd3dc
              8892a2 ff9a94 7fdfa5 f5d07a 94bdff e0aef2 82dbe6 ffffff"""
_CUBE = (0, 95, 135, 175, 215, 255)
_FIXED = (
    *((red, green, blue) for red in _CUBE for green in _CUBE for blue in _CUBE),
    *((grey, grey, grey) for grey in range(8, 248, 10)),
)
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


@dataclass(frozen=True, eq=False)
class Palette:
    """The terminal's colours in one theme."""

    ink: Rgb
    paper: Rgb
    indexed: tuple[Rgb, ...]
    selection: Style
    match: Style
    current_match: Style

    def colours(self, style: Style) -> tuple[Rgb, Rgb, Rgb]:
        """Return the colours of a style's text, of its lines and blocks, and of its background."""
        return _colours(self, style)


def current() -> Palette:
    return palette_for(theme.colours())


@cache
def palette_for(colours: theme.Colours) -> Palette:
    ink, paper = _rgb(colours.text), _rgb(colours.surface)
    dark = _luminance(paper) < _luminance(ink)
    return Palette(
        ink,
        paper,
        (*map(_rgb, (_ON_DARK if dark else _ON_LIGHT).split()), *_FIXED),
        selection=Style(ink, _mix(paper, _rgb(colours.accent), 0.3)),
        match=Style(ink, _rgb("6b5416" if dark else "ffe9a0")),
        current_match=Style(_BLACK, _rgb("ffab40")),
    )


def contrast(one: Rgb, other: Rgb) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


@lru_cache(maxsize=4096)
def _colours(palette: Palette, style: Style) -> tuple[Rgb, Rgb, Rgb]:
    def resolve(colour: Colour, default: Rgb) -> Rgb:
        return palette.indexed[colour] if isinstance(colour, int) else colour or default

    ink, paper = resolve(style.ink, palette.ink), resolve(style.paper, palette.paper)
    if style.inverse:
        ink, paper = paper, ink
    if style.faint:
        ink = _mix(ink, paper, 0.4)
    # A program that names both colours exactly knows how they look. Any other is guessing.
    exact = _is_exact(style.ink) and _is_exact(style.paper)
    return ink if exact else _readable(ink, paper), ink, paper


def _is_exact(colour: Colour) -> bool:
    return colour >= 16 if isinstance(colour, int) else colour is not None


def _readable(ink: Rgb, paper: Rgb) -> Rgb:
    if contrast(ink, paper) >= READABLE:
        return ink
    extreme = max(_BLACK, _WHITE, key=lambda each: contrast(each, paper))
    shades = (_mix(ink, extreme, step / 12) for step in range(1, 12))
    return next((shade for shade in shades if contrast(shade, paper) >= READABLE), extreme)


def _mix(base: Rgb, other: Rgb, share: float) -> Rgb:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(base, other, strict=True))
    return red, green, blue


@cache
def _linear(channel: int) -> float:
    value = channel / 255
    return value / 12.92 if value <= 0.04045 else float(((value + 0.055) / 1.055) ** 2.4)


def _luminance(colour: Rgb) -> float:
    return 0.2126 * _linear(colour[0]) + 0.7152 * _linear(colour[1]) + 0.0722 * _linear(colour[2])


def _rgb(digits: str) -> Rgb:
    red, green, blue = bytes.fromhex(digits.removeprefix("#"))
    return red, green, blue
