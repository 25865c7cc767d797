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
    folder: str
    entries: tuple[FileInfo, ...]


class HostFiles:
    """Logs in at first use, and again if the connection has dropped since."""

    def __init__(self, case: Case, host: str) -> None:
        self.host = host
        self._case = case
        self._turn = threading.Lock()
        self._link: SshConnection | None = None
        self._disk: RemoteDisk | None = None

    def close(self) -> None:
        """Waits for a call in progress, so cancel that first."""
        with self._turn:
            self._hang_up()

    def list(self, folder: str, cancel: CancelToken) -> Listing:
        """Folders first. A link to a folder counts as one: on CoreOS, /home and /opt are links."""
        with self._turn, self._explaining():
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
        with self._turn, self._explaining():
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
        with self._turn:
            with self._explaining():
                copy = Copy(LocalDisk(), self._connected(cancel), progress, cancel)
            try:
                with self._explaining(uploading=True), _blaming_the_destination(copy):
                    copied = self._awaited(lambda: copy.run(path, to, if_exists), cancel)
            except (BootmedicError, Cancelled) as error:
                if copy.leftover and not self._removed(copy.leftover, cancel):
                    cause = error.cause if isinstance(error, BootmedicError) else "Cancelled."
                    left = f"The unfinished {shown(copy.leftover)} may be left on {self.host}."
                    raise BootmedicError(cause, f"{left} Remove it there.") from error
                raise
            if copy.leftover:
                self._removed(copy.leftover, cancel)
        return copied

    def _connected(self, cancel: CancelToken) -> RemoteDisk:
        cancel.check()
        if not (self._link and self._disk and self._disk.sftp.open) or self._link.first_dead():
            self._hang_up()
            link = self._case.connect(self._case.host(self.host), Purpose.TRANSFER, cancel)
            self._link = link
            spawn(lambda: wait_for_loss(link, CancelToken()), "transfer watchdog")
            self._disk = RemoteDisk(Sftp(link, cancel))
        self._disk.sftp.cancel = cancel
        return self._disk

    def _hang_up(self) -> None:
        link, self._link, self._disk = self._link, None, None
        if link:
            link.close()

    def _removed(self, path: str, users: CancelToken) -> bool:
        """The user's token may be cancelled already, so this has one of its own."""
        if users.cancelled and self._link is None:
            return False
        with CancelToken().scope() as own, suppress(BootmedicError, Cancelled, SftpEnded, OSError):
            self._awaited(lambda: self._connected(own).remove_tree(path), users, _TIDY_SECONDS)
            return True
        return False

    def _awaited(self, work: Callable[[], T], cancel: CancelToken, seconds: float = math.inf) -> T:
        """Whoever cancels is kept waiting only while the host still answers.

        A send into a full buffer cannot be woken, so then the connection is left to end alone.
        """
        future, link = spawn(work, "transfer"), self._link
        began = heard = time.monotonic()
        while not wait([future], 0.05).done:
            now = time.monotonic()
            heard = max(heard, link.transport.heard_at) if cancel.cancelled and link else now
            if now > min(heard + _SILENT_SECONDS, began + seconds):
                if silent := self._link:
                    spawn(silent.close, "hang up")
                self._link = self._disk = None
                raise Cancelled
        return future.result()

    @contextmanager
    def _explaining(self, *, uploading: bool = False) -> Iterator[None]:
        try:
            yield
        except SftpEnded:
            dead = self._link.first_dead() if self._link else None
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
        if remote and self._link and error.errno in (errno.EACCES, errno.EROFS):
            user, verb = self._link.route.config.user, "write to" if uploading else "read"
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
    """The hidden name means nothing to the user, and a failed write names no file at all."""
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
