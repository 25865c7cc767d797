"""Shows the selected key."""

from collections.abc import Callable, Iterator
from datetime import datetime

from PySide6.QtWidgets import QFrame

from bootmedic.core.model.keys import FoundKey, KeyOrigin, KeyStatus, SecretStorage
from bootmedic.core.text import printable
from bootmedic.gui.keys.dialogs import KeyDialogs
from bootmedic.gui.widgets.buttons import Button, CopyButton
from bootmedic.gui.widgets.layout import STRETCH, column, row
from bootmedic.gui.widgets.text import Elided, Prose, label

_ORIGINS = {
    KeyOrigin.CHOSEN: "You chose this file for this cluster.",
    KeyOrigin.AGENT: "Your SSH agent signs with it; bootmedic never sees the key itself.",
    KeyOrigin.KEYRING: "You imported it, so logins need neither its file nor a passphrase.",
    KeyOrigin.REMEMBERED: "You asked for this file's passphrase to be remembered.",
    KeyOrigin.SSH_FOLDER: "It is in your .ssh folder, or your ssh_config names it.",
    KeyOrigin.NEARBY: "It lies in or near the install directory.",
    KeyOrigin.INSTALLER: "The installer made it. It opens the bootstrap host, and no other.",
}


class KeyDetail(QFrame):
    """A card with a key's fingerprint and origin, and the buttons that apply to it."""

    def __init__(self, dialogs: KeyDialogs) -> None:
        super().__init__()
        self.setProperty("css_class", "card")
        self._key: FoundKey | None = None
        self._place = Elided(scale=1.1, bold=True)
        self._fingerprint = label(css_class="muted")
        self._copy = CopyButton(
            "the fingerprint", lambda: (self._key and self._key.fingerprint) or ""
        )
        self._about = Prose()
        self._unlock = self._button("Unlock…", dialogs.unlock, "primary")
        self._keep = self._button("Keep in keyring", lambda key: dialogs.import_key(key.location))
        self._forget = self._button("Forget this file", dialogs.forget_file)
        self._remove = self._button("Remove…", dialogs.remove)
        heading = row((self._place, 1), self._unlock, self._keep, self._forget, self._remove)
        heading.addStrut(self._remove.sizeHint().height())
        fingerprint = row(self._fingerprint, self._copy, STRETCH, spacing=4)
        self.setLayout(column(heading, fingerprint, self._about, spacing=4, margins=16))

    def show_key(self, key: FoundKey | None, now: datetime, *, imported: bool) -> None:
        """Show a key. `imported` says that the vault holds a usable copy of it."""
        self._key = key
        self.setVisible(key is not None)
        if key is None:
            return
        self._place.set(printable(key.place if key.is_file else f"In {key.place}"))
        self._fingerprint.setText(
            f"{key.public.algorithm}  ·  {key.fingerprint}"
            if key.public
            else "Its fingerprint is not known."
        )
        self._copy.setVisible(key.public is not None)
        self._about.set(printable("\n".join(_sentences(key, now))))
        self._unlock.setVisible(key.status is KeyStatus.LOCKED)
        self._keep.setVisible(key.is_file and key.status is not KeyStatus.UNUSABLE and not imported)
        self._forget.setVisible(key.origin is KeyOrigin.CHOSEN)
        self._remove.setVisible(key.kept is not None)

    def _button(self, text: str, act: Callable[[FoundKey], object], css_class: str = "") -> Button:
        return Button(text, lambda: self._key and act(self._key), css_class=css_class)


def _sentences(key: FoundKey, now: datetime) -> Iterator[str]:
    yield key.detail or _ORIGINS[key.origin]
    if key.kept is SecretStorage.MEMORY:
        what = "Its passphrase" if key.is_file else "It"
        yield f"{what} is in memory only, and is gone when you quit. Keep your own copy."
    for certificate in key.certificates:
        yield f"The certificate in {certificate.location} {certificate.validity(now)}."
