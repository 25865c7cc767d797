"""Asks the questions about keys."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.keys import FoundKey, KeyOrigin, KeyringState, KeyStatus
from bootmedic.core.text import printable
from bootmedic.gui import background
from bootmedic.gui.dialogs.files import choose_file
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.dialogs.messages import show_error, tell
from bootmedic.gui.dialogs.submit import submit
from bootmedic.gui.keys.answers import KeyringAnswers
from bootmedic.gui.session import Session
from bootmedic.gui.widgets.layout import column, frame
from bootmedic.gui.widgets.text import Prose

_ONLY_COPY = (
    "No file is known to hold this key, so this may be its only copy. Without it, you cannot log "
    "in to the clusters that were installed with it."
)


class KeyDialogs:
    """Opens the dialogs that choose, unlock, import and remove keys."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        self._session = session
        self._parent = parent
        self.keyring = KeyringAnswers(session, parent)

    def choose_key(self) -> None:
        self._choose("Choose a private SSH key", self.use_key)

    def use_key(self, path: str) -> None:
        def added(status: KeyStatus) -> None:
            if status is KeyStatus.LOCKED:
                self.unlock_key()

        self._session.change(lambda case: case.keys.add_file(Path(path)), added)

    def forget_file(self, key: FoundKey) -> None:
        self._session.change(lambda case: case.keys.forget_file(key.location))

    def unlock_key(self) -> None:
        """Ask for the passphrase of the locked key that matters most."""
        locked = [key for key in self._session.case.keys.found() if key.status is KeyStatus.LOCKED]
        if locked:
            self.unlock(
                min(locked, key=lambda k: (not k.matches, k.origin is not KeyOrigin.CHOSEN))
            )

    def unlock(self, key: FoundKey) -> None:
        form, passphrase = self._passphrase_form(
            key.location, "Unless it is remembered, the passphrase lasts until you close this case."
        )
        vault = self._session.case.keys.vault
        absent = vault.status.state is KeyringState.ABSENT
        words = "Remember it until I quit" if absent else "Remember it in the system keyring"
        remember = form.field("", QCheckBox(words))
        remember.setAccessibleName(words)

        def unlock() -> None:
            text, keep = passphrase.text(), remember.isChecked()
            submit(
                self._session,
                form,
                lambda case: case.keys.unlock(key.location, text, remember=keep),
            )

        def unlocked() -> None:
            status = vault.status
            if remember.isChecked() and not absent and status.state is not KeyringState.READY:
                why = f"{status.cause} {status.next_step}"
                tell(self._parent, "The passphrase is in memory only, for now", why)

        form.accepted.connect(unlocked)
        form.offer("Unlock", unlock)

    def choose_import(self) -> None:
        self._choose("Import a private SSH key", self.import_key)

    def import_key(self, path: str) -> None:
        from bootmedic.core.keys.stored_keys import (
            PassphraseNeeded,
        )  # loaded with the case, not at start

        def failed(error: BootmedicError) -> None:
            if isinstance(error, PassphraseNeeded):
                self._import_encrypted(Path(path))
            else:
                show_error(self._parent, error)

        self._session.change(lambda case: case.keys.import_file(Path(path)), failed=failed)

    def remove(self, key: FoundKey) -> None:
        keys = self._session.case.keys
        background.run(self._parent, partial(keys.is_only_copy, key), partial(self._confirm, key))

    def _choose(self, title: str, chosen: Callable[[str], None]) -> None:
        folder = self._session.case.environment.key_sources.ssh_folder
        choose_file(self._parent, title, chosen, folder)

    def _passphrase_form(self, file: str, more: str) -> tuple[Form, QLineEdit]:
        explanation = f"{printable(file)} is encrypted. {more}"
        form = Form(self._parent, "Enter the key's passphrase", explanation)
        return form, form.text_field("Passphrase", secret=True)

    def _import_encrypted(self, path: Path) -> None:
        form, passphrase = self._passphrase_form(
            path.name, "Its passphrase is needed this once, and is not kept."
        )

        def keep() -> None:
            text = passphrase.text()
            submit(self._session, form, lambda case: case.keys.import_file(path, text))

        form.offer("Import", keep)

    def _confirm(self, key: FoundKey, only_copy: bool) -> None:
        if key.origin is KeyOrigin.KEYRING:
            title = "Remove this key?"
            effect = f"{key.public} will be removed from {key.location}. No file is touched."
        else:
            title = "Remove this passphrase?"
            effect = f"{key.location} will need its passphrase again. The file is not touched."
        form = Form(self._parent, title, printable(effect))
        if only_copy:
            form.field("", frame(column(Prose(_ONLY_COPY), margins=12), "warn"))
        form.offer("Remove", lambda: submit(self._session, form, lambda c: c.keys.remove(key)))
        form.buttons["Cancel"].setDefault(True)  # a stray Enter destroys nothing
        form.buttons["Cancel"].setFocus()
