"""Shows the chosen check."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget

from bootmedic.core.model.check import INSPECTION
from bootmedic.core.model.check_table import kind_of
from bootmedic.core.model.status import CHECK_OUTCOMES, NOT_CHECKED
from bootmedic.core.text import printable
from bootmedic.gui import theme
from bootmedic.gui.checks.model import Cell
from bootmedic.gui.widgets.buttons import Button, CopyButton
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import STRETCH, TOP, column, frame, row
from bootmedic.gui.widgets.text import Elided, Prose, section

_LONGEST_DETAIL = 600
_LONGEST_SHOWN = 20_000  # characters; laying out more would stall the window


class CheckDetail(QFrame):
    """A card with one check's question, outcome, command and output."""

    def __init__(self, check_host: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("css_class", "card")
        self.setAccessibleName("The chosen check")
        self.cell: Cell | None = None
        self._title, self._question = Elided(scale=1.2, bold=True), Elided(css_class="muted")
        self._glyph, self._outcome = Glyph("status-unknown"), Prose()
        self._again = Button("Check this host", check_host, "refresh")
        self.command, self.output = _Transcript("Command"), _Transcript("Output")
        self._run = frame(row((self.command, 2), (self.output, 3), spacing=12))
        layout = column(
            row((column(self._title, self._question, spacing=1), 1), (self._again, TOP)),
            row((self._glyph, TOP), (self._outcome, 1)),
            (self._run, 1000),
            STRETCH,
            margins=(16, 12, 16, 14),
        )
        self.setLayout(layout)

    def show_cell(self, cell: Cell | None, *, repeatable: bool) -> None:
        self.setVisible(cell is not None)
        self._again.setVisible(repeatable)
        if cell is None or cell == self.cell:
            return
        self.cell, check = cell, cell.check
        inspected = cell.id != INSPECTION
        status = CHECK_OUTCOMES[check.outcome] if check and inspected else NOT_CHECKED
        self._title.set(cell.title)
        self._question.set(kind_of(cell.id).question)
        self._question.setVisible(bool(self._question.text()))
        self._glyph.set(status.icon, status.colour)
        where = "this host" if cell.host else "this computer"
        self._outcome.set(
            cell.told[:_LONGEST_DETAIL] if check else f"This check does not apply to {where}."
        )
        self.command.set(check.command if check else "")
        self.output.set(check.output if check else "")
        self._run.setVisible(bool(check and (check.command or check.output)))


class _Transcript(QWidget):
    """Plain text under a heading, with a button that copies all of it."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.text = ""
        self._box = box = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        box.setPlaceholderText("None")
        box.setAccessibleName(title)
        box.setProperty("css_class", "inset")
        box.setFont(theme.font(0.92, mono=True))
        box.setMinimumHeight(3 * box.fontMetrics().height())
        flags = Qt.TextInteractionFlag
        box.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self._copy = CopyButton(f"the {title.lower()}", lambda: self.text)
        self._copy.setEnabled(False)
        self.setLayout(column(row(section(title), STRETCH, self._copy), (box, 1), spacing=0))

    def set(self, text: str) -> None:
        if (text := printable(text)) != self.text:  # or the user's selection would be lost
            self.text = text
            rest = "\n… Copy it to get the rest." if len(text) > _LONGEST_SHOWN else ""
            self._box.setPlainText(text[:_LONGEST_SHOWN] + rest)
            self._copy.setEnabled(bool(text))
