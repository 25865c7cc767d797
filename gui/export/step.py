"""Defines what the steps of an export have in common."""

from PySide6.QtWidgets import QLayout, QWidget

from bootmedic.gui.widgets.layout import column
from bootmedic.gui.widgets.text import label


def titled(name: str, content: QWidget | QLayout) -> QLayout:
    if isinstance(content, QWidget):
        content.setAccessibleName(name)
    return column(label(name, scale=0.95, bold=True), (content, 1), spacing=4)


class Step(QWidget):
    """One step of an export."""

    title = ""

    def take_focus(self) -> bool:
        """Focus a part of the step, or return False to leave the focus to the main button."""
        return False
