"""Listens for the keyring's answer, whichever page is showing."""

from PySide6.QtCore import QObject, Signal

from bootmedic.core.model.keys import KeyringState, KeyringStatus
from bootmedic.gui import background
from bootmedic.gui.session import Session


class KeyringAnswers(QObject):
    """Asks the keyring in the background, and signals when its state changes."""

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.asking = False
        self._session = session
        self._vault = session.case.keys.vault
        stop_listening = self._vault.listen(background.on_gui_thread(self, self._take))
        self.destroyed.connect(lambda: stop_listening())

    def ask(self) -> None:
        def answered(status: KeyringStatus) -> None:
            self.asking = False
            self._take(status, missed=was_down)

        was_down = self._vault.status.state is not KeyringState.UNASKED
        self.asking = True
        background.run(self, self._vault.ask_keyring, answered)
        self.changed.emit()

    def _take(self, status: KeyringStatus, *, missed: bool = True) -> None:
        """Check again if logins had to do without the keyring's keys."""
        kept = any(key.kept for key in self._session.case.keys.found())
        if missed and kept and status.state is KeyringState.READY:
            self._session.check_again()
        self.changed.emit()
