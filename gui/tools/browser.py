"""Lets the user choose a path on a host."""

import posixpath

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.transfers.names import shown
from bootmedic.core.transfers.transfers import HostFiles, Listing
from bootmedic.core.wording import size_label
from bootmedic.gui import background
from bootmedic.gui.widgets import icons
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import column, row
from bootmedic.gui.widgets.text import Prose

_HOME = "~/"
_MOST_SHOWN = 500


class Browser(QWidget):
    """A path field above a listing. Typing narrows the list, and a final slash opens a folder."""

    file_chosen = Signal()

    def __init__(
        self, files: HostFiles, name: str, lifetime: CancelToken, *, folders_only: bool
    ) -> None:
        super().__init__()
        self._files = files
        self._folders_only = folders_only
        self._lifetime = lifetime
        self._wanted: str | None = None  # the folder, as it was typed
        self._busy = False
        self._listing: Listing | None = None
        self._picked = ""
        self._paths: list[str] = []  # of the rows
        self.edit = QLineEdit(_HOME)
        self.edit.setAccessibleName(name)
        self.list = QListWidget()
        self.list.setIconSize(QSize(16, 16))
        self.list.setAccessibleName(f"Files on {files.host}")
        self.list.setFixedHeight(self.fontMetrics().height() * 12)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._status = Prose(css_class="muted")
        self.list.setLayout(column(self._status, margins=12))
        up = Button("Parent folder", self._go_up, "back", "quiet")
        self.setLayout(column(row(up, self.edit, spacing=4), self.list, spacing=6))
        self.setFocusProxy(self.edit)
        self.edit.textEdited.connect(self._follow)
        self.list.itemSelectionChanged.connect(self._pick)
        self.list.itemDoubleClicked.connect(self._enter)
        self._follow()

    @property
    def path(self) -> str:
        """The chosen path. It is kept apart, since a name that is not UTF-8 cannot be typed."""
        text = self.edit.text()
        return self._picked if text == shown(self._picked) else text

    def keyPressEvent(self, event: QKeyEvent) -> None:
        item = self.list.currentItem() if self.list.hasFocus() else None
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and item:
            self._enter(item)
        elif event.key() == Qt.Key.Key_Down and self.edit.hasFocus():
            self.list.setFocus()
            self.list.setCurrentRow(0)
        else:
            super().keyPressEvent(event)

    def _set_path(self, path: str) -> None:
        self._picked = path
        self.edit.setText(shown(path))

    def _pick(self) -> None:
        for item in self.list.selectedItems():
            self._set_path(self._paths[self.list.row(item)])

    def _enter(self, item: QListWidgetItem) -> None:
        self._set_path(self._paths[self.list.row(item)])
        if self.path.endswith("/"):
            self._follow()
        else:
            self.file_chosen.emit()

    def _go_up(self) -> None:
        folder = self._listing.folder if self._listing else self._wanted or "/"
        self._set_path(posixpath.join(posixpath.dirname(folder), ""))
        self._follow()

    def _follow(self) -> None:
        folder = posixpath.dirname(self.path)
        if folder != self._wanted:
            self._wanted, self._listing = folder, None
            self._show("Loading…")
            self._load()
        elif self._listing:
            self._show()

    def _load(self) -> None:
        """List the wanted folder, one request at a time. An outdated answer asks again."""
        if self._busy:
            return
        self._busy, folder = True, self._wanted or ""

        def arrived(result: Listing | BootmedicError) -> None:
            self._busy = False
            if folder != self._wanted:
                self._load()
            elif isinstance(result, BootmedicError):
                self._show(str(result))
            else:
                self._listing = result
                if self.edit.text() == _HOME:
                    self._wanted = result.folder
                    self._set_path(posixpath.join(result.folder, ""))
                self._show()

        background.run(self, lambda: self._files.list(folder, self._lifetime), arrived, arrived)

    def _show(self, status: str = "") -> None:
        with QSignalBlocker(self.list):
            self.list.clear()
        self._paths.clear()
        if listing := self._listing:
            typed = posixpath.basename(self.path).lower()
            offered = (e for e in listing.entries if e.is_folder or not self._folders_only)
            entries = [e for e in offered if e.name.lower().startswith(typed)]
            for entry in entries[:_MOST_SHOWN]:
                size = f"   ({size_label(entry.size)})" if entry.is_file else ""
                icon = icons.icon("folder" if entry.is_folder else "file")
                item = QListWidgetItem(icon, shown(entry.name) + size, self.list)
                path = posixpath.join(listing.folder, entry.name)
                self._paths.append(f"{path}/" if entry.is_folder else path)
                item.setSizeHint(QSize(0, self.fontMetrics().height() + 9))
            if more := len(entries[_MOST_SHOWN:]):
                rest = QListWidgetItem(f"{more} more: type the start of a name", self.list)
                rest.setFlags(Qt.ItemFlag.NoItemFlags)
            if not entries:
                nothing = "It holds no folders." if self._folders_only else "This folder is empty."
                status = "No name here starts like that." if typed else nothing
        self._status.set(status)
        self._status.setVisible(bool(status))
