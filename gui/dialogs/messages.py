"""Shows messages, confirmations and errors."""

import logging
from collections.abc import Callable

from PySide6.QtWidgets import QApplication, QWidget

from bootmedic.core.crash import describe_crash
from bootmedic.core.errors import BootmedicError
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.widgets.layout import column, frame
from bootmedic.gui.widgets.text import Verbatim

_CRASH = "Something went wrong inside bootmedic"

_log = logging.getLogger(__name__)


def tell(parent: QWidget, title: str, explanation: str) -> None:
    form = Form(parent, title, explanation)
    form.button("OK", form.accept, primary=True)
    form.open()


def confirm(
    parent: QWidget, question: str, explanation: str, verb: str, agreed: Callable[[], object]
) -> None:
    form = Form(parent, question, explanation)
    form.accepted.connect(lambda: agreed())
    form.offer(verb, form.accept)


def show_error(parent: QWidget, error: BaseException) -> None:
    _log.error("Shown to the user", exc_info=error)
    if isinstance(error, BootmedicError):
        tell(parent, error.cause, error.next_step)
        return
    # An error in a paint or a timer repeats; one dialog is enough.
    if any(form.windowTitle() == _CRASH for form in parent.findChildren(Form)):
        return
    details = describe_crash(error)
    form = Form(
        parent,
        _CRASH,
        "Check again, or reopen the case. Please report the details below. Secrets are masked in "
        "them, but names and addresses are not.",
    )
    form.field("", frame(column(Verbatim(details), margins=10), "inset"))
    form.button("Copy details", lambda: QApplication.clipboard().setText(details))
    form.button("Close", form.accept, primary=True)
    form.open()
