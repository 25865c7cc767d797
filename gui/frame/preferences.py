"""Shows the preferences."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QComboBox

from bootmedic.core.case.options import DEFAULT_TIMEOUT
from bootmedic.core.errors import BootmedicError
from bootmedic.core.storage.preferences import Theme
from bootmedic.gui import background
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.frame.base_window import BaseWindow
from bootmedic.gui.frame.desktop import Desktop
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import STRETCH, column, frame, row
from bootmedic.gui.widgets.text import Prose

_THEMES = {Theme.SYSTEM: "Follow the system", Theme.LIGHT: "Light", Theme.DARK: "Dark"}
_TEXT_SIZES = {percent: f"{percent}%" for percent in (80, 90, 100, 110, 125, 150, 200)}
_TIMEOUTS = {
    None: f"The usual {DEFAULT_TIMEOUT:g} seconds",
    10.0: "10 seconds, for a slow VPN",
    30.0: "30 seconds, for a very slow link",
}


class PreferencesDialog(Form):
    """The dialog of preferences. Each takes effect, and is saved, as soon as it is changed."""

    def __init__(self, window: BaseWindow, desktop: Desktop) -> None:
        super().__init__(window, "Preferences", "They hold for every cluster on this computer.")
        self._desktop = desktop
        self._changes: dict[str, Any] = {}
        self._choice("Theme", "theme", _THEMES)
        self._choice("Text size in terminals", "terminal_text_percent", _TEXT_SIZES)
        self._choice("Wait for each host, in cases opened from now on", "timeout", _TIMEOUTS)
        self._read_only = read_only = QCheckBox("Read-only")
        read_only.clicked.connect(lambda: self._change("read_only", read_only.isChecked()))
        meaning = Prose("Every fix is shown as instructions, and nothing is changed.", "muted")
        self.field("", frame(column(read_only, meaning, spacing=2)))
        self._forget = Button("Forget recent cases", self._forget_recent)
        folder = Button("Open the data folder", self._open_folder, "folder")
        self.field("", frame(row(folder, self._forget, STRETCH)))
        self.button("Close", self.accept, primary=True)
        background.run(self, self._stored_read_only, self._show_stored)
        self.open()

    def _choice(self, title: str, name: str, texts: Mapping[Any, str]) -> None:
        current = getattr(self._desktop.shown, name)
        values = list(dict.fromkeys([*texts, current]))  # the file may have been edited
        box = self.field(title, QComboBox())
        box.addItems([texts.get(value, str(value)) for value in values])
        box.setCurrentIndex(values.index(current))
        box.currentIndexChanged.connect(lambda index: self._change(name, values[index]))

    def _change(self, name: str, value: Any) -> None:
        desktop, changes = self._desktop, self._changes
        changes[name] = value  # every save writes the newest, whichever finishes last
        desktop.show(replace(desktop.shown, **changes))
        cases = [each.view.session.case for each in desktop.windows if each.view]

        def save() -> bool:
            desktop.preferences.update(lambda old: replace(old, **changes))
            for case in cases:
                case.fixes.reread()
                case.changed.set()
            return self._stored_read_only()

        background.run(self, save, self._show_stored)

    def _stored_read_only(self) -> bool:
        """Read the setting back: fixes obey the file, so the box must show what was saved."""
        return self._desktop.store.preferences().value.read_only

    def _show_stored(self, read_only: bool) -> None:
        self._read_only.setChecked(read_only)
        if warning := self._desktop.preferences.warning:
            self.show_error(BootmedicError(f"{warning.file} {warning.detail}."))
        else:
            self.error.hide()

    def _open_folder(self) -> None:
        folder = self._desktop.store.folder

        def make() -> None:
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)

        def show(_: None) -> None:
            if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
                self.show_error(BootmedicError("No file manager opened.", f"It is {folder}."))

        background.run(self, make, show)

    def _forget_recent(self) -> None:
        def forget() -> None:
            self._desktop.full_store().recent().update(lambda old: replace(old, cases=()))

        def forgotten(_: None) -> None:
            self._forget.setEnabled(False)
            for window in self._desktop.windows:
                window.recent_changed.emit(())

        background.run(self, forget, forgotten)
