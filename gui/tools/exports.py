"""Hands the routes to OpenSSH."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QPlainTextEdit, QWidget

from bootmedic.core.errors import BootmedicError
from bootmedic.core.tunnels.openssh import Export, save_ssh_config, ssh_command, ssh_config
from bootmedic.gui import background, theme
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.session import Session
from bootmedic.gui.tools.activity import Activity, Row
from bootmedic.gui.widgets.text import Prose

_MOST_NOTES = 2
_PRACTICE = "The practice hosts exist only inside bootmedic, so ssh cannot reach them."


class Exports:
    """Copies an ssh command to the clipboard, or shows and saves an ssh_config."""

    def __init__(self, session: Session, activity: Activity, parent: QWidget) -> None:
        self._session = session
        self._activity = activity
        self._parent = parent

    def copy_command(self, host: str) -> None:
        def copy(export: Export) -> None:
            QApplication.clipboard().setText(export.text)
            self._tell(f"Copied the ssh command for {host}", export.text, self._notes(export))

        failed = partial(self._refuse, f"There is no ssh command for {host}")
        background.run(self._activity, lambda: ssh_command(self._session.case, host), copy, failed)

    def export_config(self) -> None:
        failed = partial(self._refuse, "There is no ssh_config to export")
        background.run(self._activity, lambda: ssh_config(self._session.case), self._show, failed)

    def _show(self, export: Export) -> None:
        form = Form(
            self._parent,
            "Export an ssh_config",
            "The routes that were found, for ssh, scp and rsync. It holds no secret. Save it, then "
            f"run `ssh -F FILE {export.example_alias}`.",
        )
        preview = form.field("", QPlainTextEdit(export.text, readOnly=True))
        preview.setAccessibleName("ssh_config")
        preview.setFont(theme.font(0.88, mono=True))
        preview.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        preview.setFixedHeight(form.fontMetrics().height() * 16)
        if notes := self._notes(export):
            form.field("", Prose(notes, "muted"))

        def copy() -> None:
            QApplication.clipboard().setText(export.text)
            form.accept()
            self._tell("Copied the ssh_config", "", "")

        def save(path: str) -> None:
            def saved(_: None) -> None:
                form.accept()
                self._tell("Saved the ssh_config", path, "")

            background.run(
                form, lambda: save_ssh_config(export, Path(path)), saved, form.show_error
            )

        def choose() -> None:
            dialog = QFileDialog(form, "Save the ssh_config", str(Path.home()))
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.selectFile(f"{export.cluster}.ssh_config")
            dialog.fileSelected.connect(save)
            dialog.open()

        form.button("Copy", copy)
        form.offer("Save…", choose)

    def _notes(self, export: Export) -> str:
        return _PRACTICE if self._session.practice else "\n".join(export.notes[:_MOST_NOTES])

    def _tell(self, title: str, detail: str, notes: str) -> None:
        """Show a notice, which goes by itself unless it has notes to read."""
        notice = self._activity.add(Row("copy", title))
        notice.end(title, "warn" if notes else "good", message=notes)
        notice.set_detail(detail)
        if not notes:
            notice.dismiss_soon()

    def _refuse(self, title: str, error: BootmedicError) -> None:
        self._activity.add(Row("copy", title)).end(title, "bad", message=str(error))
