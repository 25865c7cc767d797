"""Reads the bootstrap host's logs from its journal gateway, without SSH."""

import ssl
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import reason
from bootmedic.core.model.best_attempt import best_attempt
from bootmedic.core.model.finding import Evidence
from bootmedic.core.model.observation import Journal
from bootmedic.core.net.http import send_request
from bootmedic.core.net.tls import TlsStream, load_key_pair
from bootmedic.core.routing.manager import ConnectionManager
from bootmedic.core.sources.credentials import Credentials
from bootmedic.core.sources.logs.journal_export import SHOWN, read_entries
from bootmedic.core.storage.temporary import NoTemporarySpace

PORT = 19531

Entry = dict[str, str]

_TAIL = 40
_LONG_TAIL = 500
_BOOTSTRAPPING = "&".join(
    f"_SYSTEMD_UNIT={unit}.service" for unit in ("node-image-pull", "release-image", "bootkube")
)
_FIELDS = (*SHOWN, b"_SYSTEMD_UNIT", b"UNIT")
_EXPORT = "application/vnd.fdo.journal"  # as JSON, a message of over 4 KB would be null
# journald misses the unit of a process that exits at once, as a failing sshd does.
_SSHD = "SYSLOG_IDENTIFIER=sshd&SYSLOG_IDENTIFIER=sshd-session"


class GatewayError(Exception):
    """The gateway could not be reached or read."""


class JournalGateway:
    """Queries one host's gateway, with the install directory's certificate."""

    def __init__(
        self, connections: ConnectionManager, host: str, credentials: Credentials, timeout: float
    ) -> None:
        self._connections = connections
        self._host = host
        self._credentials = credentials
        self._timeout = timeout

    def read_journal(self, keep: Callable[[str, bytes], object], cancel: CancelToken) -> Journal:
        """Read the latest lines, and hand the longer logs to `keep`, by name."""
        try:
            sshd = self._tail(_SSHD, _TAIL, cancel) or self._tail(
                "_SYSTEMD_UNIT=sshd.service", _TAIL, cancel
            )
            logs = {
                "bootkube": self._tail(_BOOTSTRAPPING, _LONG_TAIL, cancel),
                "journal": self._tail("", _LONG_TAIL, cancel),
            }
        except GatewayError as error:
            return Journal(self._host, False, str(error))
        for name, lines in logs.items():
            keep(
                f"{name} (from the gateway)",
                "".join(f"{line}\n" for line in lines).encode(errors="replace"),
            )
        of_sshd, latest = (
            tuple(Evidence(f"{self._host} journal", line) for line in lines)
            for lines in (sshd, logs["journal"][-_TAIL:])
        )
        return Journal(self._host, True, f"read from port {PORT}", of_sshd, latest)

    def entries(
        self, query: str, last: int, seconds: float, cancel: CancelToken
    ) -> Iterator[Entry]:
        """Yield the newest entries that match. Raises GatewayError."""
        context = self._context()
        outcome = self._connections.open_port(self._host, PORT, cancel)
        if outcome.stream is None:
            best = best_attempt(self._connections.plan.host(self._host), outcome.attempts, False)
            raise GatewayError(f"port {PORT}: {best.detail if best else 'no route to reach it'}")
        # Accept must be exactly this, and the range counts back from one before the end.
        headers = {"Accept": _EXPORT, "Range": f"entries=:-{last - 1}:{last}"}
        try:
            with closing(outcome.stream) as stream, cancel.on_cancel(stream.close):
                tls = TlsStream(stream, context, None, seconds)
                target = f"/entries?{query}".rstrip("?")
                response = send_request(tls, "GET", "bootstrap", target, headers)
                if response.status != 200:
                    raise GatewayError(f"port {PORT} answered with HTTP {response.status}")
                for entries in read_entries(response.blocks(), _FIELDS):
                    yield from map(_decoded, filter(None, entries))
        except ssl.SSLCertVerificationError as error:
            raise GatewayError(
                f"the certificate on port {PORT} is not this cluster's ({error.verify_message})"
            ) from error
        except (OSError, ValueError) as error:
            cancel.check()
            raise GatewayError(f"port {PORT} broke off: {reason(error)}") from error

    def _tail(self, query: str, last: int, cancel: CancelToken) -> list[str]:
        entries = self.entries(query, last, self._timeout * 3, cancel)
        return list(deque(map(journal_line, entries), maxlen=last))

    def _context(self) -> ssl.SSLContext:
        """Trust whatever this cluster's CA has signed: the certificate names no host."""
        held = self._credentials
        if not (held.journal_certificate and held.journal_key):
            raise GatewayError("the install directory holds no certificate for the journal gateway")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        # The host serves the same pair, so without the CA our own copy is the anchor.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            context.load_verify_locations(
                cadata=(held.root_ca or held.journal_certificate).decode()
            )
            load_key_pair(context, held.journal_certificate, held.journal_key)
        except (OSError, ValueError, TypeError) as error:
            raise GatewayError("the install directory's journal certificate is damaged") from error
        except NoTemporarySpace as error:
            raise GatewayError(str(error)) from error
        return context


def time_of(entry: Entry) -> datetime | None:
    try:
        return datetime.fromtimestamp(int(entry["__REALTIME_TIMESTAMP"]) / 1e6, UTC)
    except (KeyError, ValueError, OverflowError, OSError):
        return None


def journal_line(entry: Entry) -> str:
    """Format an entry as journalctl prints it."""
    stamp = f"{time:%b %d %H:%M:%S} " if (time := time_of(entry)) else ""
    program = entry.get("SYSLOG_IDENTIFIER") or entry.get("_COMM", "")
    process = f"[{pid}]" if (pid := entry.get("_PID")) else ""
    return f"{stamp}{entry.get('_HOSTNAME', '')} {program}{process}: {entry.get('MESSAGE', '')}"


def _decoded(fields: dict[bytes, bytes]) -> Entry:
    return {
        name.decode(): fields[name].decode(errors="replace") for name in _FIELDS if name in fields
    }
