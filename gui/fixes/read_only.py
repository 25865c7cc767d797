"""Runs the menu's switch that turns every fix into instructions."""

from dataclasses import replace

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from bootmedic.core.model.file_warning import FileWarning
from bootmedic.gui import background
from bootmedic.gui.dialogs.messages import tell
from bootmedic.gui.session import Session


class ReadOnlySwitch:
    """Keeps the menu item and the setting in step. It is disabled if the start forced it on."""

    def __init__(self, session: Session, action: QAction, parent: QWidget) -> None:
        self._case, self._action, self._parent = session.case, action, parent
        self._recorded = session.diagnosis.snapshot.recorded
        self._shown: bool | None = None

    def refresh(self) -> None:
        if not self._recorded and self._shown != self._case.fixes.read_only:
            self._shown = self._case.fixes.read_only
            self._action.setChecked(self._shown)
            background.run(self._parent, self._is_forced, self._action.setDisabled)

    def toggle(self) -> None:
        case, wanted = self._case, not self._case.fixes.read_only

        def store() -> FileWarning | None:
            preferences = case.environment.store.preferences()
            preferences.update(lambda old: replace(old, read_only=wanted))
            case.fixes.reread()
            case.changed.set()
            return preferences.warning if case.fixes.read_only != wanted else None

        def stored(warning: FileWarning | None) -> None:
            self._shown = None
            self.refresh()
            if warning:
                advice = "Start bootmedic with --read-only instead." if wanted else ""
                explanation = f"{warning.file} could not be written. {advice}".strip()
                tell(self._parent, "The setting has not changed", explanation)

        background.run(self._parent, store, stored)

    def _is_forced(self) -> bool:
        case = self._case
        chosen = case.environment.store.preferences().value.read_only
        return case.options.read_only or (case.fixes.read_only and not chosen)
