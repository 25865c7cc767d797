"""Asks for files and folders, with the platform's own dialogs."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDir, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from bootmedic.core.errors import BootmedicError
from bootmedic.gui.dialogs.form import Form


def choose_folder(parent: QWidget, title: str, chosen: Callable[[str], object]) -> None:
    _open(QFileDialog(parent, title, fileMode=QFileDialog.FileMode.Directory), chosen)


def choose_file(
    parent: QWidget, title: str, chosen: Callable[[str], object], folder: Path | None = None
) -> None:
    dialog = QFileDialog(
        parent, title, str(folder or ""), fileMode=QFileDialog.FileMode.ExistingFile
    )
    dialog.setFilter(
        dialog.filter() | QDir.Filter.Hidden
    )  # the installer's log and ~/.ssh are hidden
    _open(dialog, chosen)


def choose_new_file(
    parent: QWidget, title: str, name: str, chosen: Callable[[str], object]
) -> None:
    """Ask where to save. The dialog confirms before it returns a file that exists."""
    dialog = QFileDialog(parent, title, acceptMode=QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    _open(dialog, chosen)


def choose_on_server(parent: QWidget, chosen: Callable[[str], object]) -> None:
    form = Form(
        parent,
        "Open a directory on a server",
        "It is read over SFTP, and the server becomes the first jump to the cluster. Names from "
        "~/.ssh/config work too.",
    )
    server = form.text_field("Server", example="user@installer.example.com")
    folder = form.text_field("Install directory", example="clusters/demo or /srv/clusters/demo")

    def finish() -> None:
        host, path = server.text().strip(), folder.text().strip()
        if not host:
            form.show_error(BootmedicError("Name the server."))
            return
        form.accept()
        if ":" in host:  # a port, which only a URL can spell
            chosen(
                f"ssh://{host}{path if path.startswith('/') else '/~/' + path.removeprefix('~/')}"
            )
        else:
            chosen(f"{host}:{path}")

    form.offer("Open", finish)


def _open(dialog: QFileDialog, chosen: Callable[[str], object]) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(chosen)
    dialog.open()
