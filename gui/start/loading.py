"""Shows that a case is being read."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import STRETCH, column
from bootmedic.gui.widgets.text import Elided, label


class LoadingPage(QWidget):
    """A progress bar with a Cancel button."""

    def __init__(self, title: str, detail: str, cancel: Callable[[], object]) -> None:
        super().__init__()
        centre = Qt.AlignmentFlag.AlignHCenter
        bar = QProgressBar(maximum=0, textVisible=False)
        bar.setFixedWidth(280)
        bar.setAccessibleName(title)
        where = Elided(detail, "muted")
        where.setAlignment(Qt.AlignmentFlag.AlignCenter)
        button = Button("Cancel", cancel)
        button.setShortcut(Qt.Key.Key_Escape)
        heading = label(title, scale=1.25, bold=True)
        self.setLayout(
            column(
                STRETCH,
                (heading, centre),
                where,
                8,
                (bar, centre),
                8,
                (button, centre),
                STRETCH,
                margins=40,
            )
        )
