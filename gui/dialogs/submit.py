"""Sends a form's answer to the open case."""

from collections.abc import Callable
from functools import partial

from shiboken6 import isValid

from bootmedic.core.case.case import Case
from bootmedic.core.errors import BootmedicError
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.session import Session


def submit(session: Session, form: Form, work: Callable[[Case], object]) -> None:
    """Run the work, then close the form, or show the error in it."""

    def done(_: object) -> None:
        if isValid(form):
            form.accept()

    form.set_busy(True)
    session.change(work, done, partial(show_error_in, form))


def show_error_in(form: Form, error: BootmedicError) -> None:
    if isValid(form):  # the user may have closed it meanwhile
        form.show_error(error)
