"""Begins, finishes and undoes fixes for the window."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from bootmedic.core.model.finding import Finding
from bootmedic.core.model.fix import FixRequest, FixRun, RunState
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.dialogs.messages import confirm, tell
from bootmedic.gui.session import Session

if TYPE_CHECKING:
    from bootmedic.gui.fixes.dialog import FixDialog
    from bootmedic.gui.fixes.flow import FixFlow


class FixController:
    """Opens the dialog of one fix at a time."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        export: Callable[[], object],
        type_on: Callable[[str, str], object],
    ) -> None:
        self._session, self._parent = session, parent
        self._export, self._type_on = export, type_on
        self._dialog: FixDialog | None = None
        self._unfinished_at_first = {run.id for run in self._runs if run.unfinished}

    @property
    def dialog(self) -> FixDialog | None:
        dialog = self._dialog
        return dialog if dialog and isValid(dialog) and dialog.isVisible() else None

    @property
    def running(self) -> str:
        """The title of the fix that is running, or an empty string."""
        dialog = self.dialog
        return dialog.flow.title if dialog and dialog.flow.busy else ""

    @property
    def openings(self) -> list[FixRun]:
        """The temporary openings still in place, except debug pods, which close with the case."""
        left = (run for run in self._runs if not self._session.case.pods.get(run.id))
        return [run for run in left if run.is_open and run.state is not RunState.RUNNING]

    def begin(self, fix: str, finding: Finding | None = None) -> None:
        self.open(FixRequest(fix, self._host_of(fix, finding) if finding else None))

    def open(self, start: FixRequest | FixRun) -> FixFlow | None:
        from bootmedic.gui.fixes.dialog import FixDialog
        from bootmedic.gui.fixes.flow import FixFlow

        if running := self.running:
            tell(self._parent, "One fix at a time", f"Wait for “{running}”, or stop it.")
            return None
        self.stop()
        flow = FixFlow(self._session, start, type_on=self._type_on)
        flow.export_wanted.connect(self._export)
        self._dialog = FixDialog(flow, self._parent)
        return flow

    def undo(self, run: FixRun) -> None:
        question = f"Undo “{run.plan.title}”?"
        confirm(self._parent, question, run.plan.undo, "Undo it", partial(self.close, [run]))

    def close(self, runs: Sequence[FixRun], then: Callable[[], object] | None = None) -> None:
        """Undo the runs in turn, then call `then`. If one fails, it stays on show instead."""
        if (flow := self.open(runs[0])) is None:
            return

        def go_on(busy: bool) -> None:
            if busy or not (flow.run and flow.run.state is RunState.UNDONE):
                return
            if runs[1:]:
                self.close(runs[1:], then)
            elif then:
                self.stop()
                then()

        flow.busy_changed.connect(go_on)
        flow.undo()

    def offer_unfinished(self) -> None:
        """Offer, once, to finish a fix that an earlier start of the program left unfinished."""
        waiting, self._unfinished_at_first = self._unfinished_at_first, set()
        runs = [run for run in self._runs if run.id in waiting and run.unfinished]
        if runs and not self.dialog:
            self.open(runs[-1])

    def remind(self, losses: Sequence[str], leave: Callable[[], object]) -> None:
        """Ask what to do with the temporary openings before the case is closed."""
        openings = self.openings
        them, title = (
            ("them", "Temporary openings are still in place")
            if openings[1:]
            else ("it", "A temporary opening is still in place")
        )
        lines = [
            f"bootmedic made {them} for troubleshooting, and removes {them} only if you say so.",
            *(f"• {run.plan.title}" for run in openings),
            *losses,
        ]
        form = Form(self._parent, title, "\n".join(lines))

        def answer(act: Callable[[], object]) -> None:
            form.accept()
            act()

        def close_them() -> None:
            self.stop()
            self.close(openings[::-1], leave)

        form.button("Cancel", form.reject)
        form.button(f"Leave {them} open", partial(answer, leave))
        if not self._session.case.fixes.read_only:
            close = form.button(f"Close {them} now", partial(answer, close_them), primary=True)
            close.setFocus()
        form.open()

    def stop(self) -> None:
        if dialog := self.dialog:
            dialog.accept()

    @property
    def _runs(self) -> tuple[FixRun, ...]:
        """The fixes made here. Those in a recording belong to another computer."""
        recorded = self._session.diagnosis.snapshot.recorded
        return () if recorded else self._session.case.fixes.history.runs

    def _host_of(self, fix: str, finding: Finding) -> str | None:
        """Return a host only if it tells two findings apart, since a host narrows a fix."""
        findings = self._session.diagnosis.findings
        first = next((each for each in findings if fix in (each.id, *each.fixes)), finding)
        return next((host for host in finding.hosts if host not in first.hosts), None)
