"""The vault's data keys, fetched from the system keyring without ever waiting long for it.

A data key is written once, under a random id, and never replaced or deleted. So neither a second
process, a second data folder nor a keyring that was reset can destroy one that an entry needs.
"""

from __future__ import annotations

import base64
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from bootmedic.core.concurrency import spawn
from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.keys import KeyringState, KeyringStatus

if TYPE_CHECKING:
    from bootmedic.core.keys.system_keyring import SystemKeyring

_KEY_BYTES = 32
_NEW = "new"
_UNASKED = KeyringStatus(KeyringState.UNASKED, "The system keyring has not been asked yet.")
_WAITING = KeyringStatus(
    KeyringState.WAITING,
    "The system keyring has not answered.",
    "Look for its unlock prompt, which may be behind another window.",
)
_NOT_USED = KeyringStatus(KeyringState.ABSENT, "The system keyring is not used here.")


class VaultUnavailable(BootmedicError):
    """A secret cannot be stored or read just now."""


class DataKeys:
    """Fetches and creates data keys. A late answer calls `answered` on a background thread."""

    def __init__(self, answered: Callable[[], None], *, use_keyring: bool) -> None:
        self.status = _UNASKED if use_keyring else _NOT_USED
        self.known: dict[str, bytes | None] = {}  # None: the keyring does not have it
        self._answered = answered
        self._use_keyring = self._may_ask = use_keyring
        self._keyring: SystemKeyring | None = None
        self._created: str | None = None
        self._requests: dict[str, tuple[float, Future[None]]] = {}
        self._lock = threading.Lock()
        self._one_prompt = threading.Lock()

    @property
    def obstacle(self) -> VaultUnavailable | None:
        status = self.status
        if status.state in (KeyringState.UNASKED, KeyringState.READY):
            return None
        return VaultUnavailable(status.cause, status.next_step)

    def allow_retry(self) -> None:
        """Allow asking the keyring again, so that a dismissed prompt returns only on request."""
        self._may_ask = self._use_keyring

    def get(self, key_id: str, seconds: float) -> bytes | None:
        """Return a data key, or None if the keyring lacks it. Raises VaultUnavailable."""
        if self.known.get(key_id) is None:
            self._ask(key_id, lambda keyring: self._fetch(keyring, key_id), seconds)
        return self.known[key_id]

    def for_writing(self, preferred: str, seconds: float) -> tuple[str, bytes]:
        """Return an id and a key for new entries, checking that the keyring still has it."""

        def choose(keyring: SystemKeyring) -> None:
            for key_id in filter(None, (preferred, self._created)):
                if self._fetch(keyring, key_id):
                    self._created = key_id
                    return
            key_id, key = secrets.token_hex(8), secrets.token_bytes(_KEY_BYTES)
            keyring.set(key_id, base64.b64encode(key).decode())
            if self._fetch(keyring, key_id) != key:
                raise LookupError("the keyring does not keep what it is given")
            self._created = key_id

        self._ask(_NEW, choose, seconds)
        key_id = self._created or ""
        if (key := self.known.get(key_id)) is None:
            raise VaultUnavailable("The system keyring was reset just now.", "Try again.")
        return key_id, key

    def _fetch(self, keyring: SystemKeyring, key_id: str) -> bytes | None:
        stored = keyring.get(key_id)
        try:
            key = base64.b64decode(stored or "")
        except ValueError:
            key = b""
        found = self.known[key_id] = key if len(key) == _KEY_BYTES else None
        return found

    def _ask(self, name: str, work: Callable[[SystemKeyring], object], seconds: float) -> None:
        """Run `work` on the keyring, and wait until `seconds` after the oldest open request."""
        if not self._may_ask:
            raise VaultUnavailable(self.status.cause, self.status.next_step)
        from bootmedic.core.keys import system_keyring

        def run() -> None:
            with self._one_prompt:
                failure = None if self._may_ask else self.status
                if failure is None:
                    try:
                        self._keyring = self._keyring or system_keyring.SystemKeyring()
                        work(self._keyring)
                    except Exception as error:  # each backend has errors of its own
                        failure = system_keyring.status_after(error, connected=bool(self._keyring))
                with self._lock:
                    late, self._may_ask = self.status is _WAITING, failure is None
                    self.status = failure or self._ready()
                    del self._requests[name]
            if late:
                spawn(self._answered, "keyring answered")
            if failure:
                raise VaultUnavailable(failure.cause, failure.next_step)

        with self._lock:
            if name not in self._requests:
                self._requests[name] = (time.monotonic(), spawn(run, "keyring"))
            future = self._requests[name][1]
            deadline = min(started for started, _ in self._requests.values()) + seconds
        try:
            future.result(max(deadline - time.monotonic(), 0))
        except TimeoutError:
            with self._lock:
                if name in self._requests and self._requests[name][1] is future:
                    self.status = _WAITING
                    raise VaultUnavailable(_WAITING.cause, _WAITING.next_step) from None
            future.result()

    def _ready(self) -> KeyringStatus:
        name = self._keyring.name if self._keyring else "the system keyring"
        return KeyringStatus(KeyringState.READY, f"Secrets are protected by {name}.")
