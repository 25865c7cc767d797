"""Starts and follows downloads and uploads."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from weakref import WeakSet

from PySide6.QtCore import QStandardPaths, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLineEdit, QWidget

from bootmedic.core.case.case import Case
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, UnusableInput
from bootmedic.core.transfers.copying import AlreadyExists, Copied, IfExists
from bootmedic.core.transfers.names import shown
from bootmedic.core.transfers.progress import Progress
from bootmedic.core.transfers.transfers import HostFiles
from bootmedic.gui.dialogs.files import choose_file, choose_folder
from bootmedic.gui.dialogs.form import Form
from bootmedic.gui.tools.activity import Activity, Row
from bootmedic.gui.tools.browser import Browser
from bootmedic.gui.widgets.buttons import Button
from bootmedic.gui.widgets.layout import frame, row

_MOST_REMARKS = 3


@dataclass(frozen=True)
class _Job:
    files: HostFiles
    uploading: bool
    source: str
    folder: str

    @property
    def subject(self) -> str:
        name = (Path if self.uploading else PurePosixPath)(self.source).name
        return (
            f"{shown(name or self.source)} {'to' if self.uploading else 'from'} {self.files.host}"
        )

    @property
    def verb(self) -> str:
        return "Upload" if self.uploading else "Download"


class TransferRow(Row):
    """Runs one transfer, and shows its progress and result."""

    def __init__(self, job: _Job) -> None:
        super().__init__(job.verb.lower(), job.subject)
        self._job = job
        self._start(IfExists.REFUSE)

    def refresh(self) -> None:
        self.set_progress(self._progress.fraction)
        self.set_detail("Cancelling…" if self._task.interrupted else self._progress.describe())

    def _start(self, if_exists: IfExists) -> None:
        job, progress = self._job, Progress()
        copy = job.files.upload if job.uploading else job.files.download

        def run(cancel: CancelToken) -> Copied:
            try:
                # The slash makes it an error if there is no such folder.
                return copy(job.source, f"{job.folder}/", if_exists, progress, cancel)
            finally:
                job.files.close()

        self._progress = progress
        self._task.start(run, self._done, self._failed, self._cancelled)
        cancel = Button("Cancel", self._task.interrupt, css_class="quiet")
        self.begin(job.verb.lower(), job.subject, cancel)

    def _done(self, copied: Copied) -> None:
        job, remarks = self._job, copied.remarks
        more = f"…and {len(remarks) - _MOST_REMARKS} more" if remarks[_MOST_REMARKS:] else ""
        message = "\n".join(filter(None, (*remarks[:_MOST_REMARKS], more, copied.advice)))
        # Only ever the folder around it: opening what a host sent could run it.
        folder = QUrl.fromLocalFile(str(Path(copied.path).parent))
        show = Button("Show folder", partial(QDesktopServices.openUrl, folder), css_class="quiet")
        title, colour = f"{job.verb}ed {job.subject}", "good" if copied.whole else "warn"
        self.end(title, colour, *([] if job.uploading else [show]), message=message)
        self.set_detail(f"{copied.summary} · {shown(copied.path)}")

    def _failed(self, error: BootmedicError) -> None:
        job = self._job
        if not isinstance(error, AlreadyExists):
            title = f"Could not {job.verb.lower()} {job.subject}"
            self.fail(title, error, partial(self._start, IfExists.REFUSE))
            return
        self.end(
            job.subject,
            "warn",
            Button("Keep both", partial(self._start, IfExists.KEEP_BOTH), css_class="quiet"),
            Button("Replace", partial(self._start, IfExists.REPLACE), css_class="quiet"),
        )
        self.set_detail(error.cause)

    def _cancelled(self) -> None:
        self.end(f"Cancelled {self._job.subject}", "muted")
        self.set_detail("Nothing was left behind.")
        self.dismiss_soon()


class Transfers:
    """Opens the dialogs that start a transfer."""

    def __init__(self, case: Case, activity: Activity, parent: QWidget) -> None:
        self._case = case
        self._activity = activity
        self._parent = parent
        self._used: WeakSet[HostFiles] = WeakSet()
        self._downloads = QStandardPaths.writableLocation(
            QStandardPaths.StandardLocation.DownloadLocation
        )

    def download(self, host: str) -> None:
        form = Form(
            self._parent,
            f"Download from {host}",
            "Choose a file or a folder. Nothing here is replaced without asking.",
        )
        files, browser = self._browser(form, host, "File or folder")
        usual = self._downloads if Path(self._downloads).is_dir() else str(Path.home())
        folder = _local_field(form, "Save in", usual, {"Browse…": choose_folder})

        def start() -> None:
            self._downloads = folder.text()
            self._begin(form, _Job(files, False, browser.path, folder.text()))

        browser.file_chosen.connect(start)
        form.offer("Download", start)
        browser.setFocus()

    def upload(self, host: str) -> None:
        form = Form(
            self._parent,
            f"Upload to {host}",
            "Choose a file or a folder. Nothing on the host is replaced without asking.",
        )
        choosers = {"File…": choose_file, "Folder…": choose_folder}
        source = _local_field(form, "File or folder", "", choosers)
        files, browser = self._browser(form, host, "Into the folder", folders_only=True)
        form.offer(
            "Upload", lambda: self._begin(form, _Job(files, True, source.text(), browser.path))
        )
        source.setFocus()

    def wait(self) -> None:
        for files in list(self._used):
            files.close()

    def _browser(
        self, form: Form, host: str, name: str, *, folders_only: bool = False
    ) -> tuple[HostFiles, Browser]:
        """Add a browser of the host's files to the form. The transfer reuses its login."""
        files, browsing = HostFiles(self._case, host), CancelToken()

        def hang_up() -> None:
            browsing.cancel()
            files.close()

        form.rejected.connect(lambda: spawn(hang_up, "hang up"))
        self._activity.stopping.connect(form.reject)
        return files, form.field(name, Browser(files, name, browsing, folders_only=folders_only))

    def _begin(self, form: Form, job: _Job) -> None:
        if job.source and job.folder:
            form.accept()
            self._used.add(job.files)
            self._activity.add(TransferRow(job))
        else:
            form.show_error(UnusableInput("Fill in both paths."))


def _local_field(
    form: Form,
    name: str,
    text: str,
    choosers: Mapping[str, Callable[[QWidget, str, Callable[[str], object]], None]],
) -> QLineEdit:
    edit = QLineEdit(text)
    edit.setAccessibleName(name)
    buttons = [
        Button(caption, partial(choose, form, name, edit.setText))
        for caption, choose in choosers.items()
    ]
    form.field(name, frame(row(edit, *buttons)))
    return edit
