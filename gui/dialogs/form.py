"""Defines the dialog that every question uses."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QLayout, QLineEdit, QWidget

from bootmedic.core.errors import BootmedicError
from bootmedic.core.text import printable
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import add, column, frame
from bootmedic.gui.widgets.text import Prose, label

W = TypeVar("W", bound=QWidget)
_MOST_IN_A_COLUMN = 4


class Form(QDialog):
    """A dialog with a title, an explanation, optional fields, buttons and room for an error."""

    def __init__(self, parent: QWidget, title: str, explanation: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(printable(title))
        self.error = Prose(css_class="error")
        self.error.hide()
        self.buttons: dict[str, Button] = {}
        self._fields = column(spacing=12)
        self._box = QDialogButtonBox()
        self._content = frame(
            column(
                Prose(title, scale=1.25, bold=True),
                Prose(explanation, "muted"),
                self._fields,
                self.error,
                4,
                self._box,
                spacing=12,
            )
        )
        self._content.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 62)
        layout = column(self._content, margins=22)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)

    def field(self, name: str, widget: W) -> W:
        widget.setAccessibleName(name)
        add(
            self._fields,
            column(label(name, scale=0.95, bold=True), widget, spacing=4) if name else widget,
        )
        return widget

    def text_field(
        self, name: str, text: str = "", example: str = "", *, secret: bool = False
    ) -> QLineEdit:
        edit = QLineEdit(text, placeholderText=example)
        if secret:
            edit.setEchoMode(QLineEdit.EchoMode.Password)
        return self.field(name, edit)

    def make_compact(self) -> None:
        """Arrange many fields in two columns, to fit a small screen."""
        if self._fields.count() > _MOST_IN_A_COLUMN:
            grid = QGridLayout()
            grid.setSpacing(12)
            for position in range(self._fields.count()):
                if (item := self._fields.takeAt(0)) and (entry := item.layout()):
                    entry.setParent(None)
                    grid.addLayout(entry, *divmod(position, 2))
            add(self._fields, grid)

    def button(self, text: str, clicked: Callable[[], object], *, primary: bool = False) -> Button:
        button = self.buttons[text] = Button(text, clicked, css_class="primary" if primary else "")
        role = QDialogButtonBox.ButtonRole
        aside = role.RejectRole if clicked == self.reject else role.ActionRole
        self._box.addButton(button, role.AcceptRole if primary else aside)
        button.setDefault(primary)
        return button

    def offer(self, text: str, clicked: Callable[[], object]) -> None:
        """Add Cancel and the main button, and show the dialog."""
        self.button("Cancel", self.reject)
        self.button(text, clicked, primary=True)
        self.open()

    def set_busy(self, busy: bool) -> None:
        for button in self.buttons.values():
            if button.property("css_class") == "primary":
                button.setEnabled(not busy)

    def show_error(self, error: BootmedicError) -> None:
        self.error.set(str(error))
        self.error.show()
        self.set_busy(False)
