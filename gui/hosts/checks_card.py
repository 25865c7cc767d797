"""Shows the checks that a host failed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame

from bootmedic.core.model.check import Check, CheckOutcome
from bootmedic.core.model.check_table import HostChecks, name_of
from bootmedic.core.wording import count
from bootmedic.gui.widgets.buttons import Button, Link
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import TOP, add, clear, column, row
from bootmedic.gui.widgets.text import label


class FailedChecksCard(QFrame):
    """Names each failed check, and leads to it. It is hidden while there is none."""

    def __init__(self, show_check: Callable[[str | None], object]) -> None:
        """`show_check` takes a check's id, or None for the host's row."""
        super().__init__()
        self.setProperty("css_class", "bad")
        self._show_check = show_check
        self._failed: list[Check] = []
        self._title, self._links = label(bold=True), column(spacing=3)
        self.setLayout(
            row(
                (Glyph("status-bad", "bad"), TOP),
                (column(self._title, self._links, spacing=3), 1),
                (Button("Show the checks", partial(show_check, None), "checks"), TOP),
                spacing=10,
                margins=(14, 10, 14, 10),
            )
        )
        self.hide()

    def show_checks(self, checks: HostChecks | None) -> None:
        failed = checks.having(CheckOutcome.FAILED) if checks else []
        if failed == self._failed:
            return
        self._failed = failed
        self._title.setText(f"{count(len(failed), 'check')} failed on this host")
        clear(self._links)
        for check in failed:
            words = f"{name_of(check.id)}: {check.detail}"
            add(self._links, Link(words, partial(self._show_check, check.id)))
        self.setVisible(bool(failed))
