"""Keeps the wizard's state on disk, so that it can go on after a restart."""

import threading
from collections.abc import Callable

from PySide6.QtCore import QObject

from bootmedic.core.case.case import Case
from bootmedic.core.model.wizard_state import WizardState
from bootmedic.gui import background


class SavedState(QObject):
    """The wizard's state for one case, which is written in the background."""

    def __init__(self, case: Case, parent: QObject, *, lasting: bool) -> None:
        """Nothing is saved unless the case is `lasting`, which pasted text is not."""
        super().__init__(parent)
        directory, self._store = case.directory, case.environment.store
        title = case.redactor.text(directory.cluster.title)
        self.state = WizardState(
            directory.location.label, directory.key, title, case.environment.now()
        )
        self._lasting = lasting
        self._to_write: WizardState | None = None
        self._turn = threading.Lock()

    def recall(self, done: Callable[[bool], object]) -> None:
        """Load an earlier state, and tell `done` whether there was one."""
        fresh = self.state

        def choose(stored: tuple[WizardState, ...]) -> None:
            earlier = [j for j in stored if (j.path, j.cluster) == (fresh.path, fresh.cluster)]
            self.keep(earlier[0] if earlier else fresh)
            done(bool(earlier))

        background.run(self, lambda: self._store.journeys().value.unfinished, choose)

    def keep(self, state: WizardState) -> None:
        self.state = state
        self._write(state)

    def forget(self) -> None:
        """Delete the saved state for good, because the wizard has reached its end."""
        self._write(None)
        self._lasting = False

    def _write(self, state: WizardState | None) -> None:
        def write_latest() -> None:
            with self._turn:
                self._store.note_journey(self.state.path, self._to_write)

        if self._lasting:
            self._to_write = state
            background.run(self, write_latest)
