"""Shows a message in a coloured card."""

from PySide6.QtWidgets import QFrame, QWidget

from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import TOP, column, restyle, row
from bootmedic.gui.widgets.text import Prose

_ICONS = {
    "good": ("status-good", "good"),
    "warn": ("status-warning", "warn"),
    "bad": ("status-bad", "bad"),
    "card": ("status-note", "accent"),
}


class Notice(QFrame):
    """A card with an icon, a title and a detail. It is hidden while it has nothing to say."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self._glyph, self._title, self._detail = Glyph("status-note"), Prose(bold=True), Prose()
        words = column(self._title, (self._detail, 1), spacing=3)
        self.setLayout(
            row((self._glyph, TOP), (words, 1), *buttons, spacing=10, margins=(14, 10, 14, 10))
        )
        self.hide()

    def say(self, css_class: str, title: str, detail: str = "") -> None:
        restyle(self, css_class)
        self._glyph.set(*_ICONS[css_class])
        self._title.set(title)
        self._detail.set(detail)
        self._detail.setVisible(bool(detail))
        self.setAccessibleName(f"{title} {detail}")
        self.show()
