"""Warns before a paste that could run something."""

from collections.abc import Callable

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from bootmedic.core.wording import count
from bootmedic.gui import theme
from bootmedic.gui.dialogs.form import Form

_MOST_SHOWN = 10_000


def confirm_paste(parent: QWidget, text: str, paste: Callable[[], object]) -> None:
    lines = text.removesuffix("\n").count("\n") + 1
    form = Form(
        parent,
        f"Paste {count(lines, 'line')}?",
        "The host may run each line as a command as soon as it arrives."
        if lines > 1
        else "It ends with a line break, so the host may run it at once.",
    )
    left_out = len(text) - _MOST_SHOWN
    more = f"\n… and {count(left_out, 'more character')}" if left_out > 0 else ""
    preview = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    preview.setFont(theme.font(0.92, mono=True))
    preview.setPlainText(text[:_MOST_SHOWN].removesuffix("\n") + more)
    preview.setFixedHeight(preview.fontMetrics().lineSpacing() * min(max(lines, 3), 10) + 28)
    form.field("Text to paste", preview)
    form.accepted.connect(paste)
    form.offer("Paste", form.accept)
    form.buttons["Paste"].setFocus()
