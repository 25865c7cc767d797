"""Lets the user choose one of many things by typing a few letters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QWidget

from bootmedic.core.model.status import Status
from bootmedic.gui.widgets.layout import column
from bootmedic.gui.widgets.table import Column, RecordTable
from bootmedic.gui.widgets.text import label

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_MOST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Choice:
    """One row of a picker, and what choosing it does."""

    title: str
    detail: str
    run: Callable[[], object]
    status: Status | None = None


class Picker(QDialog):
    """A dialog that filters a list of choices as the user types. It opens itself."""

    def __init__(
        self, parent: QWidget, title: str, choices: Sequence[Choice], hint: str = ""
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        widest = max((len(choice.title) for choice in choices), default=0)
        marked = all(choice.status for choice in choices)
        columns: list[Column[Choice]] = [
            Column("Name", lambda choice: choice.title, min(widest + 1, 38)),
            Column(
                "Detail",
                lambda choice: choice.detail,
                muted=True,
                status=(lambda choice: choice.status or Status("", "", "")) if marked else None,
            ),
        ]
        self.table = RecordTable(title, columns, id, "Nothing matches.")
        self.table.horizontalHeader().hide()
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.records.set_records(choices)
        self.table.clicked.connect(self._choose)
        rows = max(min(len(choices), _MOST_ROWS), 3)
        self.table.setFixedHeight(rows * self.table.verticalHeader().defaultSectionSize() + 8)
        self.filter = QLineEdit(placeholderText="Type to filter")
        self.filter.setAccessibleName("Filter")
        self.filter.textChanged.connect(self._apply_filter)
        self.filter.returnPressed.connect(self._choose)
        self.filter.installEventFilter(self)
        notes = [label(hint, "muted", 0.92)] if hint else []
        heading = label(title, scale=1.25, bold=True)
        self.setLayout(column(heading, self.filter, self.table, *notes, spacing=10, margins=20))
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 96)
        self.open()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if pressed and isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            QApplication.sendEvent(self.table, event)
            return True
        return False

    def _apply_filter(self, text: str) -> None:
        self.table.records.set_filter(text)
        self.table.select(None)

    def _choose(self) -> None:
        if choice := self.table.current:
            self.accept()
            choice.run()
