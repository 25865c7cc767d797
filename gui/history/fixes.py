"""Lists the fixes that bootmedic made to this cluster."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QFrame, QWidget

from bootmedic.core.model.fix import FixRun, RunState
from bootmedic.gui.fixes.controller import FixController
from bootmedic.gui.fixes.outcome import change_rows, status_of
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import STRETCH, TOP, add, clear, column, frame, row, scrolling
from bootmedic.gui.widgets.text import Prose, label, section

_NONE_YET = "No fix has been made. Each finding on the Overview offers its own."


class RunCard(QFrame):
    """A card for one run of a fix."""

    def __init__(self, run: FixRun, buttons: Sequence[Button]) -> None:
        super().__init__()
        status = status_of(run)
        self.setProperty("css_class", "warn" if run.is_open or run.unfinished else "card")
        self.setAccessibleName(f"{status.word}: {run.plan.title}")
        facts = (
            status.word,
            "Still open" if run.is_open else "",
            f"{run.began_at.astimezone():%Y-%m-%d %H:%M:%S}",
            run.plan.account,
        )
        words = column(
            Prose(run.plan.title, bold=True),
            Prose(" · ".join(filter(None, facts)), "muted", 0.92),
            spacing=2,
        )
        body = column(row((words, 1), *((button, TOP) for button in buttons)), spacing=7)
        if said := " ".join(filter(None, (run.detail, run.next_step))):
            add(body, Prose(said))
        add(body, *change_rows(run))
        glyph = Glyph(status.icon, status.colour, 20)
        self.setLayout(row((glyph, TOP), (body, 1), spacing=10, margins=(14, 11, 14, 11)))


class FixList(QWidget):
    """The runs of fixes, newest first, below those that need attention."""

    def __init__(self, controller: FixController) -> None:
        super().__init__()
        self._controller = controller
        self._shown: tuple[object, ...] = ()
        self._tally = label(css_class="muted")
        self._cards = column(spacing=8)
        area = scrolling(self._cards)
        area.setAccessibleName("Fixes")
        self.setLayout(column(row(section("Fixes"), 2, self._tally, STRETCH), (area, 1)))

    def show_runs(self, runs: Sequence[FixRun], *, recorded: bool, read_only: bool) -> None:
        if self._shown == (runs, recorded, read_only):
            return
        self._shown = (runs, recorded, read_only)
        still_open = sum(run.is_open for run in runs)
        opened = f" · {still_open} still open" if still_open else ""
        self._tally.setText(f"{len(runs)}{opened}" if runs else "")
        clear(self._cards)
        # What needs attention stays in sight, however long the history grows.
        for run in sorted(runs, key=lambda run: run.is_open or run.unfinished)[::-1]:
            add(self._cards, RunCard(run, [] if recorded else self._buttons(run, read_only)))
        if not runs:
            words = "No fix had been made." if recorded else _NONE_YET
            add(self._cards, frame(column(Prose(words, "muted"), margins=14), "card"))
        add(self._cards, STRETCH)

    def _buttons(self, run: FixRun, read_only: bool) -> list[Button]:
        controller, buttons = self._controller, []
        if run.state is RunState.INTERRUPTED:
            buttons.append(Button("Finish…", partial(controller.open, run), css_class="primary"))
        elif run.changes and run.state is not RunState.RUNNING:
            buttons.append(Button("Review…", partial(controller.open, run)))
        if run.can_undo and not read_only:
            if run.is_open and not run.unfinished:
                buttons.append(
                    Button("Close it", partial(controller.close, [run]), css_class="primary")
                )
            else:
                buttons.append(Button("Undo…", partial(controller.undo, run), "history"))
        for button in buttons:
            button.setAccessibleDescription(run.plan.title)
        return buttons
