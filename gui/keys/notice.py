"""A sentence with an icon, in a coloured card."""

from PySide6.QtWidgets import QFrame, QWidget

from bootmedic.core.text import printable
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
    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self._glyph = Glyph("status-note")
        self._title, self._detail = Prose(bold=True), Prose(css_class="muted")
        words = column(self._title, (self._detail, 1), spacing=3)
        self.setLayout(
            row((self._glyph, TOP), (words, 1), *buttons, spacing=12, margins=(14, 12, 14, 12))
        )

    def tell(self, css_class: str, title: str, detail: str) -> None:
        restyle(self, css_class)
        self._glyph.set(*_ICONS[css_class])
        self._title.set(printable(title))
        self._detail.set(printable(detail))
