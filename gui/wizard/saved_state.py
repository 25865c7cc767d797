"""Keeps the journey on disk, so that the wizard can go on after a restart."""

import threading
from collections.abc import Callable

from PySide6.QtCore import QObject

from bootmedic.core.case.case import Case
from bootmedic.core.model.wizard_state import WizardState
from bootmedic.gui import background


class SavedState(QObject):
    def __init__(self, case: Case, parent: QObject, *, lasting: bool) -> None:
        """Pasted text cannot be opened again, so its journey is not `lasting`."""
        super().__init__(parent)
        directory, self._store = case.directory, case.environment.store
        title = case.redactor.text(directory.cluster.title)
        self.journey = WizardState(
            directory.location.label, directory.key, title, case.environment.now()
        )
        self._lasting = lasting
        self._to_write: WizardState | None = None
        self._turn = threading.Lock()

    def recall(self, done: Callable[[bool], object]) -> None:
        """`done` learns whether an earlier journey goes on."""
        fresh = self.journey

        def choose(stored: tuple[WizardState, ...]) -> None:
            earlier = [j for j in stored if (j.path, j.cluster) == (fresh.path, fresh.cluster)]
            self.keep(earlier[0] if earlier else fresh)
            done(bool(earlier))

        background.run(self, lambda: self._store.journeys().value.unfinished, choose)

    def keep(self, journey: WizardState) -> None:
        self.journey = journey
        self._write(journey)

    def forget(self) -> None:
        """It has reached its end: from now on there is nothing to continue."""
        self._write(None)
        self._lasting = False

    def _write(self, journey: WizardState | None) -> None:
        def write_latest() -> None:
            with self._turn:
                self._store.note_journey(self.journey.path, self._to_write)

        if self._lasting:
            self._to_write = journey
            background.run(self, write_latest)
