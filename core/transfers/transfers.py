"""A host's files: list, download and upload over one login. Methods block."""

import errno
import math
import shlex
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from bootmedic.core.case.case import Case
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, Cancelled, UnusableInput, reason
from bootmedic.core.model.history import Purpose
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.sftp import HostError, Sftp, SftpEnded
from bootmedic.core.ssh.sftp_reader import FileInfo
from bootmedic.core.ssh.watchdog import wait_for_loss
from bootmedic.core.transfers.copying import Copied, Copy, IfExists
from bootmedic.core.transfers.disk import find
from bootmedic.core.transfers.local_disk import LocalDisk
from bootmedic.core.transfers.names import shown
from bootmedic.core.transfers.progress import Progress
from bootmedic.core.transfers.remote_disk import RemoteDisk

T = TypeVar("T")
_TIDY_SECONDS = 15
_SILENT_SECONDS = 1.2
_MOST_LINKS_FOLLOWED = 20  # each costs a round trip


@dataclass(frozen=True, slots=True)
class Listing:
    """A folder's absolute path, and what it holds."""

    folder: str
    entries: tuple[FileInfo, ...]


class HostFiles:
    """Lists and copies a host's files. It logs in at first use, and again after a drop."""

    def __init__(self, case: Case, host: str) -> None:
        self.host = host
        self._case = case
        self._lock = threading.Lock()
        self._connection: SshConnection | None = None
        self._disk: RemoteDisk | None = None

    def close(self) -> None:
        """Close the login. This waits for a call in progress, so cancel that first."""
        with self._lock:
            self._disconnect()

    def list(self, folder: str, cancel: CancelToken) -> Listing:
        """List a folder, folders first. A link to one, such as CoreOS's /home, counts as one."""
        with self._lock, self._translate_errors():
            disk = self._connected(cancel)
            folder = disk.absolute(folder)
            entries = {e.name: e for e in disk.entries(folder) if e.name and "/" not in e.name}
            links = [name for name, entry in entries.items() if entry.is_link]
            for name in links[:_MOST_LINKS_FOLLOWED]:
                entries[name] = find(disk, disk.join(folder, name), follow=True) or entries[name]
        order = sorted(entries.values(), key=lambda e: (not e.is_folder, e.name.lower()))
        return Listing(folder, tuple(order))

    def download(
        self, path: str, to: str, if_exists: IfExists, progress: Progress, cancel: CancelToken
    ) -> Copied:
        with self._lock, self._translate_errors():
            copy = Copy(self._connected(cancel), LocalDisk(), progress, cancel)
            try:
                with _blaming_the_destination(copy):
                    copied = copy.run(path, to, if_exists)
            finally:
                if copy.leftover:
                    LocalDisk().remove_tree(copy.leftover)
        return copied if copied.whole else replace(copied, advice=_use_sudo(path))

    def upload(
        self, path: str, to: str, if_exists: IfExists, progress: Progress, cancel: CancelToken
    ) -> Copied:
        with self._lock:
            with self._translate_errors():
                copy = Copy(LocalDisk(), self._connected(cancel), progress, cancel)
            try:
                with self._translate_errors(uploading=True), _blaming_the_destination(copy):
                    copied = self._supervise(lambda: copy.run(path, to, if_exists), cancel)
            except (BootmedicError, Cancelled) as error:
                if copy.leftover and not self._try_remove(copy.leftover, cancel):
                    cause = error.cause if isinstance(error, BootmedicError) else "Cancelled."
                    left = f"The unfinished {shown(copy.leftover)} may be left on {self.host}."
                    raise BootmedicError(cause, f"{left} Remove it there.") from error
                raise
            if copy.leftover:
                self._try_remove(copy.leftover, cancel)
        return copied

    def _connected(self, cancel: CancelToken) -> RemoteDisk:
        cancel.check()
        connection = self._connection
        if not (connection and self._disk and self._disk.sftp.open) or connection.first_dead():
            self._disconnect()
            host = self._case.host(self.host)
            connection = self._connection = self._case.connect(host, Purpose.TRANSFER, cancel)
            spawn(lambda: wait_for_loss(connection, CancelToken()), "transfer watchdog")
            self._disk = RemoteDisk(Sftp(connection, cancel))
        self._disk.sftp.cancel = cancel
        return self._disk

    def _disconnect(self) -> None:
        connection, self._connection, self._disk = self._connection, None, None
        if connection:
            connection.close()

    def _try_remove(self, path: str, cancel: CancelToken) -> bool:
        """Try to remove a path on the host, even if the user has cancelled."""
        if cancel.cancelled and self._connection is None:
            return False
        with CancelToken().scope() as own, suppress(BootmedicError, Cancelled, SftpEnded, OSError):
            self._supervise(lambda: self._connected(own).remove_tree(path), cancel, _TIDY_SECONDS)
            return True
        return False

    def _supervise(
        self, work: Callable[[], T], cancel: CancelToken, seconds: float = math.inf
    ) -> T:
        """Run `work` on a thread. After a cancel, wait only while the host still answers.

        A send into a full buffer cannot be woken, so then the connection is left to end alone.
        """
        future, connection = spawn(work, "transfer"), self._connection
        began = heard = time.monotonic()
        while not wait([future], 0.05).done:
            now = time.monotonic()
            watched = connection if cancel.cancelled else None
            heard = max(heard, watched.transport.heard_at) if watched else now
            if now > min(heard + _SILENT_SECONDS, began + seconds):
                if silent := self._connection:
                    spawn(silent.close, "hang up")
                self._connection = self._disk = None
                raise Cancelled
        return future.result()

    @contextmanager
    def _translate_errors(self, *, uploading: bool = False) -> Iterator[None]:
        try:
            yield
        except SftpEnded:
            dead = self._connection.first_dead() if self._connection else None
            hop = dead.host if dead else self.host
            raise BootmedicError(
                f"The connection to {hop} was lost.", "Try again when it answers."
            ) from None
        except OSError as error:
            raise self._explain(error, uploading) from error

    def _explain(self, error: OSError, uploading: bool) -> BootmedicError:
        remote, path = isinstance(error, HostError), shown(str(error.filename or "the file"))
        place = self.host if remote else "this computer"
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            return UnusableInput(f"There is no {path} on {place}.", "Check the path.")
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return BootmedicError(
                f"The disk that holds {path} on {place} is full.",
                "Make room, or choose a folder on another disk.",
            )
        if remote and self._connection and error.errno in (errno.EACCES, errno.EROFS):
            user, verb = self._connection.route.config.user, "write to" if uploading else "read"
            advice = "Upload to the home folder or /var/tmp, then move it with `sudo`."
            return BootmedicError(
                f"{user} may not {verb} {path} on {place}.",
                advice if uploading else _use_sudo(path),
            )
        return BootmedicError(
            f"{path} on {place} could not be used: {shown(reason(error)).lower()}.",
            "Check its permissions, and that its disk has room.",
        )


@contextmanager
def _blaming_the_destination(copy: Copy) -> Iterator[None]:
    """Make an error name the destination, in place of the hidden name or of no file."""
    try:
        yield
    except OSError as error:
        if copy.leftover and str(error.filename or copy.leftover).startswith(copy.leftover):
            error.filename = copy.leftover.rpartition(".bootmedic-")[0]
        raise


def _use_sudo(path: str) -> str:
    return (
        "SFTP cannot use sudo. In a terminal there, run "
        f"`(umask 077; sudo tar cz {shlex.quote(shown(path))} > ~/files.tar.gz)`, "
        "then download that."
    )
