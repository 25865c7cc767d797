"""Records every login that bootmedic makes to a cluster."""

import logging
import threading
from collections.abc import Callable, Sequence
from datetime import datetime

from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.history import Login, Purpose
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.storage.ledger import Ledger

_log = logging.getLogger(__name__)


class LoginHistory:
    """Appends logins to the cluster's ledger, and knows which connections are still open."""

    def __init__(self, now: Callable[[], datetime]) -> None:
        self._now = now
        self._ledger: Ledger[Login] | None = None
        self._this_run: list[Login] = []
        self._recorded: Sequence[Login] | None = None
        self._latest: dict[str, Login] = {}
        self._links: list[SshConnection] = []
        self._lock = threading.Lock()

    @property
    def made(self) -> int:
        """How many logins this run has made: when it grows, `read` has more to say."""
        return len(self._this_run)

    @property
    def latest(self) -> tuple[Login, ...]:
        """The last SSH login to each host."""
        return tuple(self._latest.copy().values())

    @property
    def connected(self) -> tuple[str, ...]:
        return tuple(sorted({link.host for link in self._open_links()}))

    def open_link(self, host: str) -> SshConnection | None:
        """Return any open connection to the host. The caller leaves it open."""
        return next((link for link in self._open_links() if link.host == host), None)

    @property
    def warning(self) -> FileWarning | None:
        return self._ledger.warning if self._ledger else None

    def keep_in(self, ledger: Ledger[Login]) -> None:
        """Use this ledger, also for the logins that it took to read a remote directory."""
        for login in self._this_run:
            ledger.append(login)
        self._ledger = ledger
        self._latest = {login.host: login for login in ledger.read() if not login.without_ssh}

    def show_instead(self, logins: Sequence[Login]) -> None:
        """Show a bundle's logins, which another computer made, in place of our own."""
        self._recorded = logins

    def record(self, link: SshConnection, purpose: Purpose) -> None:
        attempt = link.attempt
        login = Login(
            self._now(),
            link.host,
            attempt.destination,
            attempt.user or "",
            purpose,
            attempt.route,
            attempt.key,
            attempt.methods,
        )
        self.keep(login)
        self._latest[login.host] = login
        with self._lock:
            self._links.append(link)

    def keep(self, login: Login) -> None:
        _log.info("Logged in to %s (%s) for %s", login.host, login.route_label, login.purpose)
        if self._ledger:
            self._ledger.append(login)
        self._this_run.append(login)

    def read(self) -> list[Login]:
        """Return the logins of every run, newest first."""
        if self._recorded is not None:
            return list(self._recorded)
        return self._ledger.read()[::-1] if self._ledger else []

    def _open_links(self) -> list[SshConnection]:
        with self._lock:
            self._links = [link for link in self._links if link.first_dead() is None]
            return list(self._links)
