"""Named secrets: sealed in a file under a key from the system keyring, or else held in memory."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from bootmedic.core.keys import vault_file
from bootmedic.core.keys.data_keys import DataKeys, VaultUnavailable
from bootmedic.core.keys.vault_file import Contents, Entry, Fact
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.keys import KeyringStatus

__all__ = ["Entry", "Vault", "VaultUnavailable", "user_vault"]

TIMEOUT_SECONDS = 5.0
_UNHURRIED_SECONDS = 3600.0  # when nobody is waiting for us
_AGAIN = "Add it again, or remove it."


class Vault:
    """Stores named secrets. Without a path it uses only memory, and never the keyring.

    Methods may read the disk, and wait up to `timeout` seconds for the keyring. `status`,
    `warning`, `obstacle` and `listen` never block.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.timeout = TIMEOUT_SECONDS
        self._keys = DataKeys(self._answered, use_keyring=path is not None)
        self._held: dict[tuple[str, str], tuple[Entry, bytes]] = {}
        self._writing = threading.Lock()
        self._unreadable: FileWarning | None = None
        self._last_write: FileWarning | None = None
        self._listeners: list[Callable[[KeyringStatus], object]] = []
        self._unheard = False

    @property
    def status(self) -> KeyringStatus:
        """Return the keyring's status as last seen."""
        return self._keys.status

    @property
    def warning(self) -> FileWarning | None:
        return self._last_write or self._unreadable

    def entries(self, *kinds: str) -> list[Entry]:
        """List the entries of those kinds, or all, newest first, without asking the keyring."""
        held = [entry for entry, _ in list(self._held.values())]
        by_id = {entry.id: entry for entry in (*self._read().entries, *held)}
        wanted = (entry for entry in by_id.values() if not kinds or entry.kind in kinds)
        return sorted(wanted, key=lambda entry: entry.added, reverse=True)

    def secret(self, entry: Entry) -> bytes:
        """Return an entry's secret. Raises VaultUnavailable."""
        if entry.in_memory:
            if held := self._held.get(entry.id):
                return held[1]
            stored = [e for e in self._read().entries if e.id == entry.id and not e.in_memory]
            if not stored:
                raise VaultUnavailable("It has been removed.", "Add it again.")
            entry = stored[0]
        return _opened(entry, self._keys.get(entry.data_key, self.timeout))

    def obstacle(self, entry: Entry) -> VaultUnavailable | None:
        """Return why `secret` would fail, as far as is known without asking the keyring."""
        if entry.in_memory:
            return None
        if entry.data_key not in self._keys.known:
            return self._keys.obstacle
        try:
            _opened(entry, self._keys.known[entry.data_key])
        except VaultUnavailable as error:
            return error
        return None

    def put(
        self,
        kind: str,
        name: str,
        secret: bytes,
        facts: Mapping[str, str],
        *,
        or_in_memory: bool = True,
    ) -> Entry:
        """Add or replace an entry. `facts` are public.

        What cannot be stored is held in memory, and stored once the keyring answers. Without
        `or_in_memory`, that raises VaultUnavailable instead.
        """
        public = tuple(Fact(*pair) for pair in facts.items())
        entry = Entry(kind, name, datetime.now(UTC), public)
        self.allow_retry()
        if not or_in_memory:
            return self._store(entry, secret, self.timeout, held=False)
        with self._writing:
            self._held[entry.id] = (entry, secret)
        try:
            return self._store(entry, secret, self.timeout, held=True)
        except VaultUnavailable:
            return entry

    def remove(self, kind: str, name: str) -> None:
        """Delete an entry, with no keyring. Raises VaultUnavailable if the write fails."""
        gone = (kind, name)
        with self._writing:
            self._held.pop(gone, None)
            if any(entry.id == gone for entry in self._read().entries):
                self._write(lambda old: replace(old, entries=old.without(gone)))

    def allow_retry(self) -> None:
        """Allow the next call to ask a keyring that has refused."""
        self._keys.allow_retry()

    def ask_keyring(self) -> KeyringStatus:
        """Check the keyring, which may prompt, and store the entries that wait in memory."""
        self.allow_retry()
        with suppress(VaultUnavailable):
            # An id that no key has makes the keyring answer, even for an empty vault.
            for key_id in ("none", *{entry.data_key for entry in self._read().entries}):
                self._keys.get(key_id, self.timeout)
            self._store_held(self.timeout)
        return self.status

    def listen(self, listener: Callable[[KeyringStatus], object]) -> Callable[[], None]:
        """Call `listener`, on any thread, at late answers. Return a call that unsubscribes."""
        self._listeners.append(listener)
        if self._unheard:
            self._unheard = False
            listener(self.status)
        return lambda: self._listeners.remove(listener)

    def _store_held(self, seconds: float) -> None:
        for entry, secret in list(self._held.values()):
            self._store(entry, secret, seconds, held=True)

    def _answered(self) -> None:
        with suppress(VaultUnavailable):
            self._store_held(_UNHURRIED_SECONDS)
        self._unheard = not self._listeners
        for listener in list(self._listeners):
            listener(self.status)

    def _read(self) -> Contents:
        if self.path is None:
            return Contents()
        document = vault_file.read(self.path)
        self._unreadable = document.warning
        return document.value

    def _store(self, entry: Entry, secret: bytes, seconds: float, *, held: bool) -> Entry:
        # The key is in the keyring before an entry needs it, and no lock is held during a prompt.
        key_id, key = self._keys.for_writing(self._read().data_key, seconds)
        stored = replace(entry, data_key=key_id, sealed=vault_file.seal(entry, secret, key))
        with self._writing:
            if held and self._held.get(entry.id) != (entry, secret):
                return stored  # stored, replaced or removed meanwhile
            self._write(lambda old: Contents(key_id, (*old.without(entry.id), stored)))
            self._held.pop(entry.id, None)
        return stored

    def _write(self, change: Callable[[Contents], Contents]) -> None:
        assert self.path is not None
        document = vault_file.read(self.path)
        document.update(change)
        self._last_write = warning = document.warning
        # A warning may only say that a corrupt file was set aside, so the disk decides.
        now = self._read()
        if warning and set(change(now).entries) != set(now.entries):
            raise VaultUnavailable(
                f"{warning.file} {warning.detail.partition('; changes')[0]}.",
                "Nothing was changed.",
            )


@cache
def user_vault(folder: Path) -> Vault:
    """Return the process's one vault, so that secrets in memory outlast a case."""
    return Vault(folder / "vault.json")


def _opened(entry: Entry, key: bytes | None) -> bytes:
    if key is None:
        raise VaultUnavailable(
            "The system keyring no longer holds the key that protects it: it was reset, or the "
            "data folder came from another computer.",
            _AGAIN,
        )
    if (secret := vault_file.unseal(entry, key)) is None:
        raise VaultUnavailable("Its entry in the vault is damaged.", _AGAIN)
    return secret
