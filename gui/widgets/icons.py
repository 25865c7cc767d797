"""Draws icons in the theme's colours."""

from functools import lru_cache

from PySide6.QtCore import QByteArray, QRect, QRectF, Qt
from PySide6.QtGui import QGuiApplication, QIcon, QPainter, QPaintEvent, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from bootmedic import resources
from bootmedic.gui import theme


@lru_cache(maxsize=256)
def _renderer(name: str, ink: str, paper: str) -> QSvgRenderer:
    source = (resources.FOLDER / "icons" / f"{name}.svg").read_text(encoding="utf-8")
    return QSvgRenderer(
        QByteArray(source.replace("currentColor", ink).replace("white", paper).encode())
    )


def paint(painter: QPainter, area: QRect | QRectF, name: str, colour: str) -> None:
    colours = theme.colours()
    _renderer(name, getattr(colours, colour), colours.surface).render(painter, QRectF(area))


@lru_cache(maxsize=256)
def _icon(name: str, colour: str, colours: theme.Colours, sizes: frozenset[int]) -> QIcon:
    result = QIcon()
    for size in sizes:
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            paint(painter, pixmap.rect(), name, colour)
        for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
            result.addPixmap(pixmap, mode)
    return result


def icon(name: str, colour: str = "muted", sizes: tuple[int, ...] = (16, 18)) -> QIcon:
    """Return an icon in the current theme. Ask again when that changes."""
    densities = {screen.devicePixelRatio() for screen in QGuiApplication.screens()}
    pixels = {round(size * density) for size in sizes for density in densities}
    pixels.add(2 * max(sizes))  # for a denser screen that is plugged in later
    return _icon(name, colour, theme.colours(), frozenset(pixels))


class Glyph(QWidget):
    """A widget that shows one icon."""

    def __init__(self, name: str, colour: str = "muted", size: int = 18) -> None:
        super().__init__()
        self.name, self._colour = name, colour
        self.setFixedSize(size, size)

    def set(self, name: str, colour: str) -> None:
        if (name, colour) != (self.name, self._colour):
            self.name, self._colour = name, colour
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint(painter, self.rect(), self.name, self._colour)
