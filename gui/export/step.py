"""What the steps of an export have in common."""

from PySide6.QtWidgets import QLayout, QWidget

from bootmedic.gui.widgets.layout import column
from bootmedic.gui.widgets.text import label


def titled(name: str, content: QWidget | QLayout) -> QLayout:
    if isinstance(content, QWidget):
        content.setAccessibleName(name)
    return column(label(name, scale=0.95, bold=True), (content, 1), spacing=4)


def quantity(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class Step(QWidget):
    title = ""

    def take_focus(self) -> bool:
        """False leaves the focus to the main button."""
        return False
